#include "backend/fold.h"
#include "backend/wrappers.h"

/* The floats between a pass along one axis and a pass along the other. */
static size_t between_passes(FvImage dst, FvImage src)
{
    FvImage across = fv_resized(src, dst.width, src.height);
    FvImage down = fv_resized(src, src.width, dst.height);
    return FV_MIN(fv_sample_count(across), fv_sample_count(down)) * sizeof(float);
}

/* For a GPU's wide windows: what lies between the passes, and totals of the columns. */
static size_t wide_scratch(const FvExec *x, FvImage image, int radius_y)
{
    return radius_y && !x->device->backend->uses_host_memory
               ? fv_sample_count(image) * sizeof(float) * 3 / 2
               : 0;
}

FvImage fv_map(FvProgram *p, FvImage dst, FvPixel pixel)
{
    FvExec *x = fv_program_exec(p);
    FvMap map;
    if (fv_program_compile(p, dst, pixel.at, &map) &&
        fv_enqueue(x, samples(dst) * PASS + (double)fv_pixel_count(dst) * map.length * 8, 0))
        run(x)->map(x->stream, dst, &map);
    return dst;
}

FvImage fv_map_value(FvProgram *p, FvImage dst, FvValue value)
{
    FvPixel pixel = {.shape = dst};
    for (int c = 0; c < FV_MAX_CHANNELS; c++)
        pixel.at[c] = value;
    return fv_map(p, dst, pixel);
}

FvImage fv_copy(FvExec *x, FvImage dst, FvImage src)
{
    bool only_map_converts = dst.type == FV_I32 || dst.type == FV_F64 || src.type == FV_F64;
    if (dst.type == src.type || !only_map_converts)
        return fv_extend(x, dst, src, 0, 0, FV_BORDER_NEAREST);
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    fv_map(p, dst, fv_load(p, src));
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_extend(FvExec *x, FvImage dst, FvImage src, int left, int top, FvBorder border)
{
    if (fv_enqueue(x, samples(dst) * PASS, 0))
        run(x)->extend(x->stream, dst, src, left, top, border);
    return dst;
}

FvImage fv_separable(FvExec *x, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                     FvBorder border)
{
    FvFold fold;
    if (along_y.count == 1 && along_y.origin == 0 &&
        fv_fold(x, &fold, dst, src, along_x.count, along_x.origin, border)) {
        fv_separable(x, fold.dst, fold.src, along_x, along_y, FV_BORDER_NEAREST);
        return fv_unfold(x, &fold);
    }
    double work = samples(dst) * (PASS + along_x.count + along_y.count);
    size_t scratch = fv_image_bytes(fv_shape(dst.width, src.height, dst.channels, FV_F32));
    if (fv_enqueue(x, work, scratch))
        run(x)->separable(x->stream, dst, src, along_x, along_y, border);
    return dst;
}

FvImage fv_box(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border)
{
    if (fv_enqueue(x, samples(dst) * 3 * PASS,
                   FV_MAX(between_passes(dst, src), wide_scratch(x, dst, radius_y))))
        run(x)->box(x->stream, dst, src, radius_x, radius_y, border);
    return dst;
}

FvImage fv_correlate(FvExec *x, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                     int origin_y, FvBorder border)
{
    FvFold fold;
    if (kernel.height == 1 && origin_y == 0 &&
        fv_fold(x, &fold, dst, src, kernel.width, origin_x, border)) {
        fv_correlate(x, fold.dst, fold.src, kernel, origin_x, 0, FV_BORDER_NEAREST);
        return fv_unfold(x, &fold);
    }
    if (fv_enqueue(x, samples(dst) * (PASS + samples(kernel)), 0))
        run(x)->correlate(x->stream, dst, src, kernel, origin_x, origin_y, border);
    return dst;
}

FvImage fv_rank(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
                FvBorder border)
{
    FvFold fold;
    if (radius_y == 0 && fv_fold(x, &fold, dst, src, 2 * radius_x + 1, radius_x, border)) {
        fv_rank(x, fold.dst, fold.src, radius_x, 0, rank, FV_BORDER_NEAREST);
        return fv_unfold(x, &fold);
    }
    double window = (2.0 * radius_x + 1) * (2.0 * radius_y + 1);
    bool is_extreme = rank == 0 || rank == window - 1; /* those go along one axis at a time */
    size_t scratch = is_extreme ? wide_scratch(x, dst, radius_y) : 0;
    if (fv_enqueue(x, samples(dst) * (PASS + (is_extreme ? 2 * PASS : 10 * window)), scratch))
        run(x)->rank(x->stream, dst, src, radius_x, radius_y, rank, border);
    return dst;
}

static size_t weight_bytes(FvSampling sampling, int dst_length, int src_length)
{
    return (size_t)dst_length * ((size_t)fv_footprint_limit(sampling, src_length) + 2) *
           sizeof(float);
}

FvImage fv_resample(FvExec *x, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y)
{
    /* The GPU takes the faster order of the passes where that needs at most an eighth more. */
    size_t scratch = FV_DIV_UP(between_passes(dst, src) * 9, 8) +
                     weight_bytes(along_x, dst.width, src.width) +
                     weight_bytes(along_y, dst.height, src.height);
    if (fv_enqueue(x, (samples(dst) + samples(src)) * 2 * PASS, scratch))
        run(x)->resample(x->stream, dst, src, along_x, along_y);
    return dst;
}

FvImage fv_label(FvExec *x, FvImage dst, FvImage count, FvImage src, bool diagonals)
{
    if (fv_enqueue(x, samples(dst) * 10 * PASS, 2 * fv_image_bytes(dst)))
        run(x)->label(x->stream, dst, count, src, diagonals);
    return dst;
}

FvImage fv_enforce_connectivity(FvExec *x, FvImage dst, FvImage count, FvImage labels,
                                int least_area)
{
    if (samples(dst) >= 2e9)
        fv_fail(x->error, FV_TOO_LARGE, "Labels need a picture of under 2 billion pixels.");
    if (fv_enqueue(x, samples(dst) * 15 * PASS, 2 * fv_image_bytes(dst)))
        run(x)->enforce_connectivity(x->stream, dst, count, labels, least_area);
    return dst;
}

FvImage fv_slic_assign(FvExec *x, FvImage dst, FvImage features, FvImage centers, FvSlicGrid cells)
{
    if (fv_enqueue(x, samples(dst) * 8 * PASS, 0))
        run(x)->slic_assign(x->stream, dst, features, centers, cells);
    return dst;
}

FvImage fv_region_stats(FvExec *x, FvImage dst, FvImage labels, FvImage values, double unit)
{
    if (fv_enqueue(x, (3 * samples(labels) + 2 * samples(dst)) * PASS, 0))
        run(x)->region_stats(x->stream, dst, labels, values, unit);
    return dst;
}

FvImage fv_prefix_sum(FvExec *x, FvImage dst, FvImage src)
{
    if (fv_enqueue(x, samples(dst) * 3 * PASS, fv_sample_count(dst) / 3 + FV_KIB))
        run(x)->prefix_sum(x->stream, dst, src);
    return dst;
}

FvImage fv_prefix_sum_down(FvExec *x, FvImage dst, FvImage src)
{
    fv_prefix_sum(x, fv_transposed(dst), fv_transposed(src));
    return dst;
}

FvImage fv_compact(FvExec *x, FvImage dst, FvImage count, FvImage mask, FvImage values)
{
    if (fv_enqueue(x, (samples(mask) + samples(dst)) * 2 * PASS,
                   fv_pixel_count(mask) / 128 + 2 * FV_KIB))
        run(x)->compact(x->stream, dst, count, mask, values);
    return dst;
}

FvImage fv_prominence(FvExec *x, FvImage dst, FvImage src)
{
    if (fv_enqueue(x, samples(dst) * 10 * PASS, fv_image_bytes(dst) / 3 + FV_KIB))
        run(x)->prominence(x->stream, dst, src);
    return dst;
}

FvImage fv_clahe_histograms(FvExec *x, FvImage src, FvClaheGrid cells, int bins)
{
    FvImage table = fv_workspace(x, fv_shape(bins, cells.across * cells.down, 1, FV_I32));
    if (fv_enqueue(x, (samples(src) + samples(table)) * PASS, 0))
        run(x)->clahe_histograms(x->stream, table, src, cells);
    return table;
}

FvImage fv_clahe_lookup(FvExec *x, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells)
{
    if (fv_enqueue(x, samples(dst) * 4 * PASS, 0))
        run(x)->clahe_lookup(x->stream, dst, src, tables, cells);
    return dst;
}

FvImage fv_lookup(FvExec *x, FvImage dst, FvImage src, FvImage table, FvDomain domain)
{
    table = fv_broadcast(table, fv_resized(dst, table.width, 1));
    if (fv_enqueue(x, samples(dst) * 2 * PASS, 0))
        run(x)->lookup(x->stream, dst, fv_broadcast(src, dst), table, domain);
    return dst;
}

FvImage fv_warp(FvExec *x, FvImage dst, FvImage src, const FvWarp *warp)
{
    if (fv_enqueue(x, samples(dst) * (warp->filter == FV_FILTER_CUBIC ? 10 : 4) * PASS, 0))
        run(x)->warp(x->stream, dst, src, warp);
    return dst;
}

FvImage fv_bilateral(FvExec *x, FvImage dst, FvImage src, FvBilateral window)
{
    double taps = (2.0 * window.radius_x + 1) * (2.0 * window.radius_y + 1);
    if (fv_enqueue(x, samples(dst) * (PASS + 10 * taps), 0))
        run(x)->bilateral(x->stream, dst, src, window);
    return dst;
}

FvImage fv_nlmeans(FvExec *x, FvImage dst, FvImage src, FvNlmeans window)
{
    double offsets = (2.0 * window.radius + 1) * (2.0 * window.radius + 1);
    if (fv_enqueue(x, samples(dst) * (PASS + 20 * offsets), 0))
        run(x)->nlmeans(x->stream, dst, src, window);
    return dst;
}

FvImage fv_distance(FvExec *x, FvImage dst, FvImage src)
{
    /* Both back ends search whole rows, so very long ones are taken as columns. */
    bool turn = src.width > FV_MAX(src.height, 1 << 16);
    FvImage from = turn ? fv_transposed(src) : src;
    size_t scratch = (size_t)from.width * (3 * (size_t)from.height + 3) * sizeof(int);
    if (fv_enqueue(x, samples(dst) * 15 * PASS, scratch))
        run(x)->distance(x->stream, turn ? fv_transposed(dst) : dst, from);
    return dst;
}

FvImage fv_moments(FvExec *x, FvImage src)
{
    FvImage table = fv_workspace(x, fv_shape(FV_MOMENTS, src.channels, 1, FV_F64));
    if (fv_enqueue(x, samples(src) * PASS, FV_MIB))
        run(x)->moments(x->stream, table, src);
    return table;
}

FvImage fv_min_max_loc(FvExec *x, FvImage src)
{
    FvImage table = fv_workspace(x, fv_shape(FV_EXTREME_COLUMNS, FV_EXTREMES, 1, FV_F64));
    if (fv_pixel_count(src) > UINT32_MAX)
        fv_fail(x->error, FV_TOO_LARGE, "The picture is too large to search. Send it in pieces.");
    if (fv_enqueue(x, samples(src) * PASS, FV_KIB))
        run(x)->min_max_loc(x->stream, table, src);
    return table;
}

FvImage fv_histogram(FvExec *x, FvImage src, int bins, double low, double high)
{
    FvImage table = fv_workspace(x, fv_shape(bins + 2, src.channels, 1, FV_F64));
    if (fv_enqueue(x, samples(src) * PASS, fv_image_bytes(table)))
        run(x)->histogram(x->stream, table, src, low, high);
    return table;
}

FvImage fv_half_spectrum(FvImage real)
{
    return fv_shape(real.width / 2 + 1, real.height, real.channels, FV_C64);
}

FvImage fv_rfft(FvExec *x, FvImage spectrum, FvImage src)
{
    if (fv_enqueue(x, samples(src) * 4 * PASS, fv_image_bytes(spectrum)))
        run(x)->rfft(x->stream, spectrum, src);
    return spectrum;
}

FvImage fv_irfft(FvExec *x, FvImage dst, FvImage spectrum)
{
    if (fv_enqueue(x, samples(dst) * 4 * PASS, fv_image_bytes(spectrum)))
        run(x)->irfft(x->stream, dst, spectrum);
    return dst;
}

FvImage fv_filter_spectrum(FvExec *x, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                           double scale)
{
    if (fv_enqueue(x, samples(dst) * 2 * PASS, 0))
        run(x)->filter_spectrum(x->stream, dst, src, filter, conjugate, (float)scale);
    return dst;
}

FvImage fv_fourier_filter(FvExec *x, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                          bool conjugate, double scale)
{
    if (!run(x)->fourier_filter) {
        fv_filter_spectrum(x, spectrum, fv_rfft(x, spectrum, src), filter, conjugate, scale);
        return fv_irfft(x, dst, spectrum);
    }
    if (fv_enqueue(x, samples(dst) * 8 * PASS, fv_image_bytes(spectrum)))
        run(x)->fourier_filter(x->stream, dst, src, spectrum, filter, conjugate, (float)scale);
    return dst;
}

/* Bluestein's method holds three lines of up to four times the length, or a batch of them. */
static size_t dft_scratch(int length)
{
    return 3 * FV_MAX(4 * (size_t)length * fv_type_size(FV_C64), 16 * FV_MIB);
}

FvImage fv_dft(FvExec *x, FvImage dst, FvImage src, bool inverse, double scale)
{
    if (fv_enqueue(x, samples(dst) * 60 * PASS, dft_scratch(FV_MAX(dst.width, dst.height))))
        run(x)->dft(x->stream, dst, src, inverse, (float)scale);
    return dst;
}

FvImage fv_dft_rows(FvExec *x, FvImage dst, FvImage src)
{
    if (fv_enqueue(x, samples(dst) * 10 * PASS, dft_scratch(dst.width)))
        run(x)->dft_rows(x->stream, dst, src);
    return dst;
}
