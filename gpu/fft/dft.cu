/* The transform of any size, axis by axis, on cuFFT's power-of-two plans. Bluestein's method writes
 * a line's transform as chirp * ((line * chirp) convolved with the chirp's conjugate), and that
 * convolution may be padded to any length. Lines go in batches that stay in the L2 cache. */
#include "gpu/fft/complex.cuh"
#include "gpu/fft/plans.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/samples.cuh"
#include "gpu/runtime/launch.cuh"

/* Some rows of an image, counted through all its channels, as lines of a padded length. */
struct Batch {
    float2 *lines;
    int padded_bits;
    size_t first_row, row_count;
    const float2 *chirp; /* none where the rows are transformed as they are */
    bool inverse;
};

/* Also writes the conjugate chirp, wrapped about 0, into the first of some cleared lines.
 * The phase is reduced in integers, since n * n soon outgrows a float. */
static __global__ void make_chirp(float2 *chirp, int length, float2 *lines, int padded_length)
{
    int i = (int)thread_in_grid(), n = min(i, padded_length - i);
    if (n >= length)
        return;
    uint64_t phase = (uint64_t)n * n % (2ULL * length);
    float2 term = clockwise((float)((double)phase / length - (phase > (uint64_t)length ? 2 : 0)));
    lines[i] = conjugate_of(term);
    if (i == n)
        chirp[n] = term;
}

DEVICE float2 read_term(const FvImage &image, int x, size_t row)
{
    int y = (int)(row % image.height), channel = (int)(row / image.height);
    if (image.type == FV_C64)
        return ((const float2 *)image.data)[offset_of(image, x, y, channel)];
    return make_float2(read_sample(image, x, y, channel), 0);
}

static __global__ void pack_rows(Batch batch, FvImage src)
{
    size_t i = thread_in_grid(), row = i >> batch.padded_bits;
    int x = (int)(i - (row << batch.padded_bits));
    float2 term = make_float2(0, 0);
    if (x < src.width && row < batch.row_count) {
        term = conjugate_if(batch.inverse, read_term(src, x, batch.first_row + row));
        term = batch.chirp ? term * batch.chirp[x] : term;
    }
    batch.lines[i] = term;
}

static __global__ void apply_response(Batch batch, const float2 *response)
{
    size_t i = thread_in_grid();
    batch.lines[i] = batch.lines[i] * response[i & (((size_t)1 << batch.padded_bits) - 1)];
}

static __global__ void unpack_rows(FvImage dst, Batch batch, float scale)
{
    size_t i = thread_in_grid(), row = batch.first_row + (i >> batch.padded_bits);
    int x = (int)(i & (((size_t)1 << batch.padded_bits) - 1));
    if (x >= dst.width)
        return;
    float2 term = batch.chirp ? batch.lines[i] * batch.chirp[x] : batch.lines[i];
    ptrdiff_t at = offset_of(dst, x, (int)(row % dst.height), (int)(row / dst.height));
    ((float2 *)dst.data)[at] = conjugate_if(batch.inverse, term * scale);
}

/* dst may be src. */
static void transform_along_x(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale)
{
    int length = src.width;
    bool is_direct = fft_line_batch(length).width == length;
    FftShape shape = fft_line_batch(is_direct ? length : 2 * length - 1);
    size_t points = (size_t)shape.width * shape.batch, rows = (size_t)src.height * src.channels;
    Scratch<float2> lines(s, points), chirp(s, is_direct ? 0 : length),
        response(s, is_direct ? 0 : shape.width);
    Batch batch = {lines.get(), __builtin_ctz(shape.width), 0, 0, nullptr, inverse};
    if (!is_direct) {
        gpu_clear(s, lines.get(), points * sizeof(float2));
        launch(s, make_chirp, grid_for(shape.width), chirp.get(), length, lines.get(), shape.width);
        fft_execute(s, shape, lines.get(), lines.get(), CUFFT_FORWARD);
        gpu_copy(s, response.get(), lines.get(), shape.width * sizeof(float2));
        batch.chirp = chirp.get();
        scale /= shape.width;
    }

    for (; batch.first_row < rows && fv_stream_alive(s); batch.first_row += shape.batch) {
        batch.row_count = FV_MIN(rows - batch.first_row, (size_t)shape.batch);
        Grid used = grid_for(batch.row_count * shape.width);
        launch(s, pack_rows, grid_for(points), batch, src);
        fft_execute(s, shape, lines.get(), lines.get(), CUFFT_FORWARD);
        if (!is_direct) {
            launch(s, apply_response, used, batch, response.get());
            fft_execute(s, shape, lines.get(), lines.get(), CUFFT_INVERSE);
        }
        launch(s, unpack_rows, used, dst, batch, scale);
    }
}

void gpu_dft(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale)
{
    if (src.width == 1) {
        transform_along_x(s, fv_transposed(dst), fv_transposed(src), inverse, scale);
        return;
    }
    transform_along_x(s, dst, src, inverse, scale);
    if (src.height > 1)
        transform_along_x(s, fv_transposed(dst), fv_transposed(dst), inverse, 1);
}

void gpu_dft_rows(FvStream *s, FvImage dst, FvImage src)
{
    transform_along_x(s, dst, src, false, 1);
}
