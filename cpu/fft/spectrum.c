/* The transforms of whole images, rows first and then columns, and the product of spectra. */
#include "cpu/fft/fft.h"

enum { LONGEST_ROW = 1 << 14, PAIRS = FV_LANES / 2 };

static void transform_rows(FvStream *s, FvImage dst, FvImage src, FvDirection direction,
                           float scale)
{
    if (FV_MIN(dst.width, src.width) > FV_LONGEST_PLAN)
        fv_fft_long_rows(s, dst, src, direction, scale);
    else
        fv_fft_short_rows(s, dst, src, direction, scale);
}

static void transform_columns(FvStream *s, FvImage image, FvDirection direction)
{
    if (image.height > 1)
        transform_rows(s, fv_transposed(image), fv_transposed(image), direction, 1);
}

/* Rows of floats as rows of half as many complex numbers. */
static FvImage in_pairs(FvImage real)
{
    FvImage pairs = fv_retyped(fv_resized(real, real.width / 2, real.height), FV_C64);
    pairs.y_stride /= 2;
    pairs.c_stride /= 2;
    return pairs;
}

/* Floats `width` wide, in the memory of the spectrum's rows. */
static FvImage floats_within(FvImage spectrum, int width)
{
    FvImage floats = fv_resized(fv_real_part(spectrum), width, spectrum.height);
    floats.x_stride = 1;
    return floats;
}

static bool is_planar_floats(FvImage image)
{
    return image.type == FV_F32 && fv_is_planar(image) && (uintptr_t)image.data % 8 == 0;
}

static void make_complex(FvStream *s, FvImage dst, FvImage real)
{
    memset(dst.data, 0, fv_image_bytes(dst));
    fv_cpu_extend(s, fv_real_part(dst), real, 0, 0, FV_BORDER_ZERO);
}

/* Its data is NULL where the job has failed. */
static FvImage complex_scratch(FvStream *s, FvImage shape)
{
    shape = fv_retyped(shape, FV_C64);
    return fv_planar(shape, fv_stream_alloc(s, fv_image_bytes(shape)));
}

/* Rows of even width take half the work of complex ones. */
static void from_even_rows(FvStream *s, FvImage half, FvImage real, float scale)
{
    FvImage floats = real;
    if (!is_planar_floats(real)) {
        floats = floats_within(half, real.width);
        fv_cpu_extend(s, floats, real, 0, 0, FV_BORDER_ZERO);
    }
    transform_rows(s, half, in_pairs(floats), FV_FROM_REAL, scale);
}

static void from_odd_rows(FvStream *s, FvImage half, FvImage real)
{
    FvImage whole = complex_scratch(s, real);
    if (!whole.data)
        return;
    make_complex(s, whole, real);
    transform_rows(s, whole, whole, FV_FORWARD, 1);
    fv_cpu_extend(s, half, whole, 0, 0, FV_BORDER_ZERO);
    fv_stream_free(s, whole.data);
}

static void to_even_rows(FvStream *s, FvImage real, FvImage half)
{
    FvImage floats = is_planar_floats(real) ? real : floats_within(half, real.width);
    transform_rows(s, in_pairs(floats), half, FV_TO_REAL, 1);
    if (floats.data != real.data)
        fv_cpu_extend(s, real, floats, 0, 0, FV_BORDER_ZERO);
}

/* In the real part, each term but the first counts for its mirror too. */
static void to_odd_rows(FvStream *s, FvImage real, FvImage half)
{
    FvImage whole = complex_scratch(s, real);
    if (!whole.data)
        return;
    fv_cpu_extend(s, whole, half, 0, 0, FV_BORDER_ZERO);
    for (size_t i = 0; i < fv_sample_count(whole); i += whole.width)
        ((FvComplex *)whole.data)[i].re /= 2;
    transform_rows(s, whole, whole, FV_INVERSE, 2);
    fv_cpu_extend(s, real, fv_real_part(whole), 0, 0, FV_BORDER_ZERO);
    fv_stream_free(s, whole.data);
}

void fv_cpu_rfft(FvStream *s, FvImage spectrum, FvImage src)
{
    if (src.width % 2)
        from_odd_rows(s, spectrum, src);
    else
        from_even_rows(s, spectrum, src, 1);
    transform_columns(s, spectrum, FV_FORWARD);
}

void fv_cpu_irfft(FvStream *s, FvImage dst, FvImage spectrum)
{
    transform_columns(s, spectrum, FV_INVERSE);
    if (dst.width % 2)
        to_odd_rows(s, dst, spectrum);
    else
        to_even_rows(s, dst, spectrum);
}

/* The right half of a real image's spectrum mirrors the left. */
static void mirror_tile(const void *context, FvTile *tile)
{
    const FvImage *image = context;
    ptrdiff_t width = image->width;
    for (int c = 0; c < image->channels; c++)
        for (int y = tile->top; y < tile->top + tile->height; y++) {
            FvComplex *restrict row = (FvComplex *)fv_address(image, 0, y, c);
            const FvComplex *restrict opposite =
                (FvComplex *)fv_address(image, 0, y ? image->height - y : 0, c);
            for (ptrdiff_t x = 1; x < width / 2; x++)
                row[width - x] = (FvComplex){opposite[x].re, -opposite[x].im};
        }
}

static void complex_dft(FvStream *s, FvImage dst, FvImage src, FvDirection direction, float scale)
{
    transform_rows(s, dst, src, direction, scale);
    transform_columns(s, dst, direction);
}

static void from_real(FvStream *s, FvImage dst, FvImage src, float scale)
{
    if (src.width % 2) {
        make_complex(s, dst, src);
        complex_dft(s, dst, dst, FV_FORWARD, scale);
        return;
    }
    FvImage half = fv_resized(dst, dst.width / 2 + 1, dst.height);
    from_even_rows(s, half, src, scale);
    transform_columns(s, half, FV_FORWARD);
    fv_for_tiles(s, fv_light_tiling(dst, dst.width, false), mirror_tile, &dst);
}

static void to_real(FvStream *s, FvImage dst, FvImage src, float scale)
{
    FvImage whole = complex_scratch(s, dst);
    if (!whole.data)
        return;
    complex_dft(s, whole, src, FV_INVERSE, scale);
    fv_cpu_extend(s, dst, fv_real_part(whole), 0, 0, FV_BORDER_ZERO);
    fv_stream_free(s, whole.data);
}

void fv_cpu_dft(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale)
{
    if (dst.type != FV_C64)
        to_real(s, dst, src, scale);
    else if (src.type != FV_C64)
        from_real(s, dst, src, scale);
    else
        complex_dft(s, dst, src, inverse ? FV_INVERSE : FV_FORWARD, scale);
}

void fv_cpu_dft_rows(FvStream *s, FvImage dst, FvImage src)
{
    make_complex(s, dst, src);
    transform_rows(s, dst, dst, FV_FORWARD, 1);
}

typedef struct {
    FvImage dst, src, filter; /* each channel is one row */
    float re_scale, im_scale; /* of the filter's parts */
} Product;

/* FV_LANES points; the arrays may be the same. */
FV_INLINE void multiply_points(FvComplex *dst, const FvComplex *src, const FvComplex *filter,
                               float re_scale, float im_scale)
{
    FvFloats low = fv_get(src), high = fv_get(src + PAIRS);
    FvFloats a = FV_EVENS(low, high), b = FV_ODDS(low, high);
    low = fv_get(filter), high = fv_get(filter + PAIRS);
    FvFloats c = FV_EVENS(low, high) * re_scale, d = FV_ODDS(low, high) * im_scale;
    FvFloats re = a * c - b * d, im = a * d + b * c;
    fv_put(dst, FV_ZIP_LOW(re, im));
    fv_put(dst + PAIRS, FV_ZIP_HIGH(re, im));
}

static void multiply_by_complex(FvComplex *dst, const FvComplex *src, const FvComplex *filter,
                                int count, float re_scale, float im_scale)
{
    int i = 0;
    for (; i + FV_LANES <= count; i += FV_LANES)
        multiply_points(dst + i, src + i, filter + i, re_scale, im_scale);
    for (; i < count; i++) {
        FvComplex a = src[i], b = {filter[i].re * re_scale, filter[i].im * im_scale};
        dst[i] = (FvComplex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
}

static void multiply_by_real(FvComplex *dst, const FvComplex *src, const float *filter, int count,
                             float scale)
{
    for (int i = 0; i < count; i++) {
        float gain = filter[i] * scale;
        dst[i] = (FvComplex){src[i].re * gain, src[i].im * gain};
    }
}

static void product_tile(const void *context, FvTile *tile)
{
    const Product *job = context;
    for (int c = 0; c < job->dst.channels; c++) {
        FvComplex *dst = (FvComplex *)fv_address(&job->dst, tile->left, 0, c);
        const FvComplex *src = (FvComplex *)fv_address(&job->src, tile->left, 0, c);
        const void *filter =
            fv_address(&job->filter, tile->left, 0, job->filter.channels > 1 ? c : 0);
        if (job->filter.type == FV_C64)
            multiply_by_complex(dst, src, filter, tile->width, job->re_scale, job->im_scale);
        else
            multiply_by_real(dst, src, filter, tile->width, job->re_scale);
    }
}

static FvImage as_one_row(FvImage planar)
{
    planar.x_stride = 1;
    return fv_resized(planar, (int)fv_pixel_count(planar), 1);
}

void fv_cpu_filter_spectrum(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                            float scale)
{
    Product job = {as_one_row(dst), as_one_row(src), as_one_row(filter), scale,
                   conjugate ? -scale : scale};
    fv_for_tiles(s, fv_light_tiling(job.dst, LONGEST_ROW, false), product_tile, &job);
}

void fv_cpu_fourier_filter(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                           bool conjugate, float scale)
{
    fv_cpu_rfft(s, spectrum, src);
    fv_cpu_filter_spectrum(s, spectrum, spectrum, filter, conjugate, scale);
    fv_cpu_irfft(s, dst, spectrum);
}
