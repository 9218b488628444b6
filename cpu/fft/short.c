/* Transforms FV_LANES rows at a time: gathers them into the lanes, runs the stages, and scatters
 * them. The inverse is the forward transform read backwards. */
#include "cpu/fft/fft.h"

enum { SQUARE = FV_LANES / 2, SERIAL_POINTS = 1 << 15, POINTS_IN_TILE = 1 << 13, AHEAD = 16 };

typedef struct {
    FvImage dst, src;
    FvDirection direction;
    float scale;
    const FvFftPlan *plan;
    FvComplex *response; /* the chirp's spectrum, for Bluestein's method */
} Job;

/* Up to FV_LANES rows of a view, with strides in complex numbers. */
typedef struct {
    FvComplex *data;
    ptrdiff_t step, pitch;
    int count;
    bool side_by_side; /* they are columns, so that a point is two loads; lanes 2 to 5 then trade
                          positions */
} Lines;

static Lines lines_at(const Job *job, const FvImage *image, int y, int channel)
{
    int count = FV_MIN(FV_LANES, image->height - y);
    return (Lines){(FvComplex *)fv_address(image, 0, y, channel), image->x_stride, image->y_stride,
                   count, count == FV_LANES && job->src.y_stride == 1 && job->dst.y_stride == 1};
}

FV_INLINE FvPoint gather_point(Lines lines, ptrdiff_t x)
{
    const FvComplex *at = lines.data + x * lines.step;
    if (lines.side_by_side) {
        __builtin_prefetch((const char *)at + (AHEAD * lines.step + FV_LANES - 1) * 8);
        FvFloats low = fv_get(at), high = fv_get(at + SQUARE);
        return (FvPoint){FV_EVENS(low, high), FV_ODDS(low, high)};
    }
    if (lines.count == 1)
        return (FvPoint){fv_splat(at->re), fv_splat(at->im)};
    FvPoint point = {0};
    for (int i = 0; i < lines.count; i++) {
        point.re[i] = at[i * lines.pitch].re;
        point.im[i] = at[i * lines.pitch].im;
    }
    return point;
}

FV_INLINE void scatter_point(Lines lines, ptrdiff_t x, const FvPoint *point, float scale)
{
    FvComplex *at = lines.data + x * lines.step;
    if (lines.side_by_side) {
        FvFloats re = point->re * scale, im = point->im * scale;
        fv_put(at, FV_ZIP_LOW(re, im));
        fv_put(at + SQUARE, FV_ZIP_HIGH(re, im));
        return;
    }
    for (int i = 0; i < lines.count; i++)
        at[i * lines.pitch] = (FvComplex){point->re[i] * scale, point->im[i] * scale};
}

static bool moves_in_squares(Lines lines)
{
    return lines.step == 1 && lines.count == FV_LANES && !lines.side_by_side;
}

/* Point x goes to positions[x], or without them to x. */
FV_INLINE void gather(FvPoint *points, const int *positions, Lines lines, int length)
{
    int x = 0;
    for (; moves_in_squares(lines) && x + SQUARE <= length; x += SQUARE) {
        FvFloats v[FV_LANES];
        FV_UNROLL
        for (int i = 0; i < FV_LANES; i++)
            v[i] = fv_get(lines.data + i * lines.pitch + x);
        fv_transpose(v);
        FV_UNROLL
        for (ptrdiff_t i = 0; i < SQUARE; i++)
            points[positions ? positions[x + i] : x + i] = (FvPoint){v[2 * i], v[2 * i + 1]};
    }
    for (; x < length; x++)
        points[positions ? positions[x] : x] = gather_point(lines, x);
}

/* Point x comes from points[x * step]. */
static void scatter(Lines lines, const FvPoint *points, ptrdiff_t step, int length, float scale)
{
    int x = 0;
    for (; moves_in_squares(lines) && x + SQUARE <= length; x += SQUARE) {
        FvFloats v[FV_LANES];
        FV_UNROLL
        for (ptrdiff_t i = 0; i < SQUARE; i++) {
            v[2 * i] = points[(x + i) * step].re * scale;
            v[2 * i + 1] = points[(x + i) * step].im * scale;
        }
        fv_transpose(v);
        FV_UNROLL
        for (int i = 0; i < FV_LANES; i++)
            fv_put(lines.data + i * lines.pitch + x, v[i]);
    }
    for (; x < length; x++)
        scatter_point(lines, x, &points[x * step], scale);
}

/* Bluestein's method: a transform of any length is a convolution with a chirp. */
static void convolve_with_chirp(const Job *job, FvPoint *points, FvPoint *spare)
{
    const FvFftPlan *plan = job->plan;
    for (int i = 0; i < plan->length; i++)
        points[plan->positions[i]] = fv_point_times(points[plan->positions[i]], plan->chirp[i]);
    for (int i = plan->length; i < plan->points; i++)
        points[plan->positions[i]] = (FvPoint){0};
    fv_fft_stages(plan, points);
    for (int i = 0; i < plan->points; i++)
        spare[plan->positions[i]] = fv_point_times(points[i], job->response[i]);
    fv_fft_stages(plan, spare);
    for (int i = 0; i < plan->length; i++)
        points[i] = fv_point_times(spare[i ? plan->points - i : 0], plan->chirp[i]);
}

static void untangle_spectrum(const FvFftPlan *plan, FvPoint *points)
{
    for (int k = 0, mirror = plan->length; k <= mirror; k++, mirror--) {
        FvPoint low = points[k], high = points[mirror];
        fv_untangle(&low, &high, plan->half_turns[k], true);
        points[k] = low;
        points[mirror] = high;
    }
}

static void tangle_spectrum(const FvFftPlan *plan, FvPoint *points, FvPoint *spectrum)
{
    spectrum[0].im = spectrum[plan->length].im = fv_splat(0);
    for (int k = 0, mirror = plan->length; k <= mirror; k++, mirror--) {
        FvPoint low = spectrum[k], high = spectrum[mirror];
        fv_untangle(&low, &high, plan->half_turns[k], false);
        points[plan->positions[k]] = low;
        if (k > 0)
            points[plan->positions[mirror]] = high;
    }
}

static void transform_lines(const Job *job, Lines dst, Lines src, FvPoint *points)
{
    const FvFftPlan *plan = job->plan;
    int length = plan->length;
    FvPoint *spare = points + plan->points + 1;
    if (job->direction == FV_TO_REAL) {
        gather(spare, NULL, src, length + 1);
        tangle_spectrum(plan, points, spare);
    } else {
        gather(points, plan->positions, src, length);
    }

    if (plan->chirp)
        convolve_with_chirp(job, points, spare);
    else
        fv_fft_stages(plan, points);
    points[length] = points[0];

    if (job->direction == FV_FROM_REAL) {
        untangle_spectrum(plan, points);
        scatter(dst, points, 1, length + 1, job->scale / 2);
    } else if (job->direction == FV_FORWARD) {
        scatter(dst, points, 1, length, job->scale);
    } else {
        scatter(dst, points + length, -1, length, job->scale);
    }
}

/* The tiles are of a grid with a column for each row and a row for each channel. */
static void transform_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    for (int y = tile->left; y < tile->left + tile->width; y += FV_LANES)
        transform_lines(job, lines_at(job, &job->dst, y, tile->top),
                        lines_at(job, &job->src, y, tile->top), (FvPoint *)tile->scratch);
}

/* NULL fails the job. */
static FvComplex *make_response(FvStream *s, const FvFftPlan *plan)
{
    FvComplex *response = fv_stream_alloc(s, plan->points * sizeof *response);
    FvPoint *points = fv_stream_alloc(s, plan->points * sizeof *points);
    if (response && points) {
        memset(points, 0, plan->points * sizeof *points);
        for (int i = 0; i < plan->length; i++)
            points[plan->positions[i]] = points[plan->positions[i ? plan->points - i : 0]] =
                (FvPoint){fv_splat(plan->chirp[i].re), fv_splat(-plan->chirp[i].im)};
        fv_fft_stages(plan, points);
        scatter((Lines){response, 1, 0, 1, false}, points, 1, plan->points,
                1 / (float)plan->points);
    }
    fv_stream_free(s, points);
    return response;
}

void fv_fft_short_rows(FvStream *s, FvImage dst, FvImage src, FvDirection direction, float scale)
{
    const FvFftPlan *plan = fv_fft_plan_acquire(s, FV_MIN(dst.width, src.width));
    if (!plan)
        return;
    Job job = {dst, src, direction, scale, plan, plan->chirp ? make_response(s, plan) : NULL};
    FvTiling tiling = {
        .width = dst.height,
        .height = dst.channels,
        .tile_width = FV_ROUND_UP(FV_MAX(POINTS_IN_TILE / plan->points, 32), FV_LANES),
        .tile_height = 1,
        .scratch = fv_scratch_size(2 * ((size_t)plan->points + 1), sizeof(FvPoint)),
        .serial = (size_t)plan->points * dst.height * dst.channels <= SERIAL_POINTS,
    };
    fv_for_tiles(s, tiling, transform_tile, &job);
    fv_stream_free(s, job.response);
    fv_fft_plan_release(plan);
}
