/* Rows too long for a plan, one at a time. A row is folded into a matrix, whose columns and rows
 * are short lines that fill the lanes and the threads (Bailey's four steps). */
#include "cpu/fft/fft.h"

enum { POINTS_IN_TILE = 1 << 14 };

typedef struct {
    FvComplex *data;
    ptrdiff_t step;
} Line;

typedef struct {
    FvStream *s;
    int length, points; /* as in FvFftPlan */
    FvComplex *matrix;
    FvComplex *padded, *response; /* for Bluestein's method */
} Long;

/* One of the passes over a line's points. */
typedef struct {
    Line dst, src;
    int length, points;
    bool inverse;
} Pass;

static void run_pass(FvStream *s, int count, FvTileTask *task, Pass pass)
{
    fv_for_tiles(s, (FvTiling){count, 1, POINTS_IN_TILE, 1, 0, false}, task, &pass);
}

static FvComplex times(FvComplex a, FvComplex b, bool conjugate_b)
{
    float im = conjugate_b ? -b.im : b.im;
    return (FvComplex){a.re * b.re - a.im * im, a.re * im + a.im * b.re};
}

/* exp(i angle) in doubles. A sine for each point would take longer than the transform, so a tile
 * steps from one to the next. */
typedef struct {
    double re, im;
} Phasor;

static Phasor phasor(int64_t numerator, int64_t denominator)
{
    double angle = -2 * FV_PI * (double)(numerator % denominator) / (double)denominator;
    return (Phasor){cos(angle), sin(angle)};
}

/* Gives the phasor, and then turns it by `step`. */
static FvComplex advance(Phasor *at, Phasor step)
{
    FvComplex now = {(float)at->re, (float)at->im};
    *at = (Phasor){at->re * step.re - at->im * step.im, at->re * step.im + at->im * step.re};
    return now;
}

static FvImage folded(Line line, int width, int height)
{
    FvImage view = fv_planar(fv_shape(width, height, 1, FV_C64), line.data);
    view.x_stride *= line.step;
    view.y_stride *= line.step;
    return view;
}

/* Multiplies point (x, y) of a matrix `length` wide by exp(-2 pi i x y / points). */
static void twiddle_tile(const void *context, FvTile *tile)
{
    const Pass *pass = context;
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        Phasor at = {1, 0}, step = phasor(pass->inverse ? -y : y, pass->points);
        FvComplex *row = pass->dst.data + (ptrdiff_t)y * pass->length;
        for (int x = 0; x < pass->length; x++)
            row[x] = times(row[x], advance(&at, step), false);
    }
}

static void four_steps(const Long *job, Line dst, Line src, bool inverse, float scale)
{
    int height = (int)sqrt(job->points);
    while (job->points % height)
        height--;
    int width = job->points / height;
    Line line = {job->matrix, 1};
    FvImage matrix = folded(line, width, height);
    FvDirection direction = inverse ? FV_INVERSE : FV_FORWARD;
    fv_fft_short_rows(job->s, fv_transposed(matrix), fv_transposed(folded(src, width, height)),
                      direction, 1);
    fv_for_tiles(job->s, (FvTiling){1, height, 1, FV_DIV_UP(POINTS_IN_TILE, width), 0, false},
                 twiddle_tile, &(Pass){line, line, width, job->points, inverse});
    fv_fft_short_rows(job->s, fv_transposed(folded(dst, height, width)), matrix, direction, scale);
}

/* dst = src times the chirp, and zero past `length`. */
static void chirp_tile(const void *context, FvTile *tile)
{
    const Pass *p = context;
    int64_t first = tile->left, turn = 2 * (int64_t)p->length;
    Phasor at = phasor(first * first, turn), step = phasor(2 * first + 1, turn),
           bend = phasor(2, turn);
    for (ptrdiff_t i = first; i < first + tile->width; i++) {
        FvComplex chirp = advance(&at, step);
        advance(&step, bend);
        p->dst.data[i * p->dst.step] =
            i < p->length ? times(p->src.data[i * p->src.step], chirp, p->inverse) : (FvComplex){0};
    }
}

/* What the line is convolved with: the opposite chirp, to both sides of zero. */
static void opposite_chirp_tile(const void *context, FvTile *tile)
{
    const Pass *p = context;
    for (int i = tile->left; i < tile->left + tile->width; i++) {
        int distance = FV_MIN(i, p->points - i);
        FvComplex weight = {distance < p->length ? 1.0f : 0.0f, 0};
        p->dst.data[i] = times(weight, fv_chirp(distance, p->length), !p->inverse);
    }
}

static void transform_line(const Long *job, Line dst, Line src, bool inverse, float scale)
{
    if (!job->padded) {
        four_steps(job, dst, src, inverse, scale);
        return;
    }
    Line padded = {job->padded, 1};
    FvImage spectrum = folded(padded, job->points, 1);
    run_pass(job->s, job->points, chirp_tile,
             (Pass){padded, src, job->length, job->points, inverse});
    four_steps(job, padded, padded, false, 1);
    fv_cpu_filter_spectrum(job->s, spectrum, spectrum, fv_planar(spectrum, job->response), false,
                           scale);
    four_steps(job, padded, padded, true, 1 / (float)job->points);
    run_pass(job->s, job->length, chirp_tile,
             (Pass){dst, padded, job->length, job->points, inverse});
}

static FvPoint in_all_lanes(FvComplex value)
{
    return (FvPoint){fv_splat(value.re), fv_splat(value.im)};
}

static void untangle_tile(const void *context, FvTile *tile)
{
    const Pass *p = context;
    Phasor at = phasor(tile->left, 2 * (int64_t)p->length),
           step = phasor(1, 2 * (int64_t)p->length);
    for (ptrdiff_t k = tile->left; k < tile->left + tile->width; k++) {
        ptrdiff_t mirror = p->length - k;
        FvPoint low = in_all_lanes(p->src.data[k * p->src.step]);
        FvPoint high = k || p->inverse ? in_all_lanes(p->src.data[mirror * p->src.step]) : low;
        if (k == 0 && p->inverse)
            low.im = high.im = fv_splat(0);
        fv_untangle(&low, &high, advance(&at, step), !p->inverse);
        p->dst.data[k * p->dst.step] = (FvComplex){low.re[0], low.im[0]};
        if (k || !p->inverse)
            p->dst.data[mirror * p->dst.step] = (FvComplex){high.re[0], high.im[0]};
    }
}

static void transform_row(const Long *job, Line dst, Line src, FvDirection direction, float scale)
{
    int pairs = job->length / 2 + 1;
    if (direction == FV_FROM_REAL) {
        transform_line(job, dst, src, false, scale / 2);
        run_pass(job->s, pairs, untangle_tile, (Pass){dst, dst, job->length, 0, false});
    } else if (direction == FV_TO_REAL) {
        run_pass(job->s, pairs, untangle_tile, (Pass){dst, src, job->length, 0, true});
        transform_line(job, dst, dst, true, scale);
    } else {
        transform_line(job, dst, src, direction == FV_INVERSE, scale);
    }
}

void fv_fft_long_rows(FvStream *s, FvImage dst, FvImage src, FvDirection direction, float scale)
{
    int length = FV_MIN(dst.width, src.width);
    Long job = {.s = s, .length = length, .points = fv_fft_points(length)};
    bool pads = job.points != length;
    job.matrix = fv_stream_alloc(s, (pads ? 3 : 1) * sizeof(FvComplex) * job.points);
    if (!job.matrix)
        return;
    if (pads) {
        job.padded = job.matrix + job.points;
        job.response = job.padded + job.points;
        Line response = {job.response, 1};
        bool inverse = direction == FV_INVERSE || direction == FV_TO_REAL;
        run_pass(s, job.points, opposite_chirp_tile,
                 (Pass){response, response, length, job.points, inverse});
        four_steps(&job, response, response, false, 1);
    }
    for (int c = 0; c < dst.channels; c++)
        for (int y = 0; y < dst.height && fv_stream_alive(s); y++)
            transform_row(&job, (Line){(FvComplex *)fv_address(&dst, 0, y, c), dst.x_stride},
                          (Line){(FvComplex *)fv_address(&src, 0, y, c), src.x_stride}, direction,
                          scale);
    fv_stream_free(s, job.matrix);
}
