/* A short row is one pass. A long one is folded into a matrix, and takes a pass down its columns
 * and one along its rows (Bailey's four steps). One with a large prime factor does not fold, so
 * Bluestein's method pads it to a length that does. */
#include "gpu/fft/rows.cuh"

#include "gpu/fft/complex.cuh"
#include "gpu/fft/plan.cuh"
#include "gpu/kernels/samples.cuh"

enum { BATCH_POINTS = 1 << 21 }; /* 16 MiB, which stays in the L2 cache from pass to pass */

/* The width of the matrix with short rows that holds `length` points, and is as little over
 * `aspect` times as tall as can be. */
static int fold_width(FvStream *s, int length, int aspect = 1)
{
    int width = FV_MIN((int)sqrt((double)length / aspect), (int)LONGEST_LINE);
    while (length % width || !is_short(s, width))
        width--;
    return width;
}

/* Whether a long row's matrix has columns that are short, or that fold in turn. */
static bool folds(FvStream *s, int length)
{
    int height = length / fold_width(s, length);
    return is_short(s, height) || is_smooth(height);
}

/* Each row as a matrix in a channel of its own. `rows` has one channel. */
static FvImage folded(FvImage rows, int width, int height)
{
    FvImage matrix = rows;
    matrix.width = width;
    matrix.height = height;
    matrix.channels = rows.height;
    matrix.y_stride = width * rows.x_stride;
    matrix.c_stride = rows.y_stride;
    return matrix;
}

static FvImage folded_columns(FvImage rows, int width, int height)
{
    return fv_transposed(folded(rows, width, height));
}

/* Some rows of one channel, and `room`: a row of scratch for each. */
struct Batch {
    int top, channel;
    FvImage room;

    FvImage of(FvImage image) const
    {
        return fv_window(fv_channel(image, channel), 0, top, image.width, room.height);
    }
};

template <typename Body>
static void for_each_batch(FvStream *s, FvImage shape, int room_width, Body body)
{
    int most = FV_CLAMP(BATCH_POINTS / room_width, 1, shape.height);
    Scratch<float2> room(s, (size_t)most * room_width);
    for (int channel = 0; channel < shape.channels; channel++)
        for (int top = 0; top < shape.height && fv_stream_alive(s); top += most) {
            FvImage rows = fv_shape(room_width, FV_MIN(most, shape.height - top), 1, FV_C64);
            body(Batch{top, channel, fv_planar(rows, room.get())});
        }
}

/* Writes the points of rows that are `length` long, times the chirp, and zeros after them. src may
 * hold only the first half of a real row's terms. */
static __global__ void apply_chirp(FvImage padded, FvImage src, int length, const float2 *chirp,
                                   bool conjugate)
{
    int x = (int)thread_in_grid(), y = blockIdx.y;
    if (x >= padded.width)
        return;
    float2 point = make_float2(0, 0);
    if (x < length) {
        bool mirrored = x >= src.width;
        point = src.type == FV_C64
                    ? ((const float2 *)src.data)[offset_of(src, mirrored ? length - x : x, y, 0)]
                    : as_complex(read_sample(src, x, y, 0));
        point = conjugate_if(conjugate != mirrored, point) * chirp[x];
    }
    ((float2 *)padded.data)[offset_of(padded, x, y, 0)] = point;
}

static __global__ void remove_chirp(FvImage dst, FvImage padded, const float2 *chirp,
                                    bool conjugate, float scale)
{
    int x = (int)thread_in_grid(), y = blockIdx.y;
    if (x >= dst.width)
        return;
    float2 term = ((const float2 *)padded.data)[offset_of(padded, x, y, 0)] * chirp[x] * scale;
    ptrdiff_t at = offset_of(dst, x, y, 0);
    if (dst.type == FV_C64)
        ((float2 *)dst.data)[at] = conjugate_if(conjugate, term);
    else
        with_output(dst, [&](auto *data) { store(data + at, term.x); });
}

/* Also writes its conjugate to both sides of 0 in `opposite`. */
static __global__ void make_long_chirp(float2 *chirp, int length, float2 *opposite, int points)
{
    int i = (int)thread_in_grid();
    if (i > points / 2)
        return;
    float2 point = make_float2(0, 0);
    if (i < length)
        chirp[i] = point = chirp_at(i, length);
    opposite[i] = opposite[i ? points - i : 0] = conjugate_of(point);
}

static Grid grid_over(FvImage rows)
{
    Grid grid = grid_for(rows.width);
    grid.blocks.y = rows.height;
    return grid;
}

/* Bluestein's method, as in lines.cuh. The convolution leaves its terms in the matrix's order. */
static void chirp_rows(FvStream *s, FvImage points, FvImage terms, Direction direction, float scale)
{
    int length = points.width, padded = points_for(length);
    int width = fold_width(s, padded), height = padded / width;
    Scratch<float2> chirp(s, length), opposite(s, padded);
    FvImage response = fv_planar(fv_shape(width, height, 1, FV_C64), opposite.get());
    launch(s, make_long_chirp, grid_for(padded / 2 + 1), chirp.get(), length, opposite.get(),
           padded);
    complex_rows(s, fv_transposed(response), fv_transposed(response), FORWARD, 1);
    complex_pass(s, {response, padded}, {response}, FORWARD, 1 / (float)padded);
    response.c_stride = 0;

    bool inverse = direction == INVERSE;
    FvImage src = inverse ? terms : points, dst = inverse ? points : terms;
    for_each_batch(s, points, padded, [&](Batch batch) {
        FvImage matrix = folded(batch.room, width, height), columns = fv_transposed(matrix);
        launch(s, apply_chirp, grid_over(batch.room), batch.room, batch.of(src), length,
               chirp.get(), inverse);
        complex_rows(s, columns, columns, FORWARD, 1);
        filter_pass(s, {matrix, padded}, {response}, false, 1);
        complex_rows(s, columns, columns, INVERSE, 1);
        launch(s, remove_chirp, grid_over(batch.of(dst)), batch.of(dst), batch.room, chirp.get(),
               inverse, scale);
    });
}

void complex_rows(FvStream *s, FvImage points, FvImage terms, Direction direction, float scale)
{
    int length = points.width;
    if (is_short(s, length)) {
        complex_pass(s, {points}, {terms}, direction, scale);
        return;
    }
    if (!folds(s, length)) {
        chirp_rows(s, points, terms, direction, scale);
        return;
    }
    int width = fold_width(s, length), height = length / width;
    for_each_batch(s, points, length, [&](Batch batch) {
        FvImage matrix = folded(batch.room, width, height);
        FvImage columns = folded_columns(batch.of(points), width, height);
        if (direction == FORWARD)
            complex_rows(s, columns, fv_transposed(matrix), FORWARD, 1);
        complex_pass(s, {matrix, length}, {folded_columns(batch.of(terms), height, width)},
                     direction, scale);
        if (direction == INVERSE)
            complex_rows(s, columns, fv_transposed(matrix), INVERSE, 1);
    });
}

/* The second pass over a real row scatters its terms to two places. Shorter rows in the matrix let
 * a block take more of them, and so write longer runs. */
static int real_fold_width(FvStream *s, int length)
{
    enum { LEAST_TALL = 1 << 20 }; /* with fewer points, too few blocks would take the columns */
    int narrow = fold_width(s, length, 4);
    bool pays = length >= LEAST_TALL && is_smooth(length) && is_short(s, length / narrow);
    return pays ? narrow : fold_width(s, length);
}

void real_rows(FvStream *s, FvImage real, FvImage terms, Direction direction, float scale)
{
    int length = real.width;
    bool is_whole = terms.width == length;
    if (is_short(s, length)) {
        if (is_whole)
            complex_pass(s, {real}, {terms}, direction, scale);
        else if (scale != 1 || !ladder_pass(s, real, terms, direction))
            real_pass(s, real, terms, direction, scale);
        return;
    }
    if (!folds(s, length)) {
        chirp_rows(s, real, terms, direction, scale);
        return;
    }
    int width = real_fold_width(s, length), height = length / width, kept = height / 2 + 1;
    for_each_batch(s, real, width * kept, [&](Batch batch) {
        FvImage matrix = folded(batch.room, width, kept);
        FvImage columns = folded_columns(batch.of(real), width, height);
        Terms halves = {folded_columns(batch.of(terms), height, width),
                        is_whole ? BOTH_HALVES : LOWER_HALF, height};
        if (direction == FORWARD)
            real_rows(s, columns, fv_transposed(matrix), FORWARD, 1);
        complex_pass(s, {matrix, length}, halves, direction, scale);
        if (direction == INVERSE)
            real_rows(s, columns, fv_transposed(matrix), INVERSE, 1);
    });
}

bool filter_long_rows(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                      float scale)
{
    int length = src.width;
    if (is_short(s, length) || !folds(s, length))
        return false;
    int width = fold_width(s, length), height = length / width, kept = height / 2 + 1;
    for_each_batch(s, src, width * kept, [&](Batch batch) {
        FvImage matrix = folded(batch.room, width, kept), columns = fv_transposed(matrix);
        real_rows(s, folded_columns(batch.of(src), width, height), columns, FORWARD, 1);
        filter_pass(s, {matrix, length},
                    {folded_columns(batch.of(filter), height, width), LOWER_HALF, height},
                    conjugate, scale);
        real_rows(s, folded_columns(batch.of(dst), width, height), columns, INVERSE, 1);
    });
    return true;
}

size_t rows_scratch(FvImage shape)
{
    enum { ALWAYS_SHORT = 8000 }; /* in the 64 KiB of a T4 */
    if (shape.width < 1)
        return 0;
    size_t length = shape.width, padded = points_for(shape.width);
    size_t tables = padded > length ? length + padded : 0;
    if (padded <= ALWAYS_SHORT)
        return tables * sizeof(float2);
    /* A batch, and a matrix where its columns are long in turn. */
    size_t batch = FV_CLAMP((size_t)BATCH_POINTS, padded, padded * shape.height);
    return (tables + batch + FV_MIN(batch, 2 * (size_t)BATCH_POINTS)) * sizeof(float2);
}
