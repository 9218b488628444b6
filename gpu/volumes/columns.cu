/* The passes along y and z. A block takes neighboring lines, one for each lane, so that memory is
 * read across them and no stage has bank conflicts. What is known to be zero is not read, and what
 * nobody needs is not written. Bound by memory. */
#include "gpu/volumes/lines.cuh"

enum { LINE_THREADS = 256, TILE_POINTS = 4096 };

struct Columns {
    float2 *spectrum;
    const float2 *transfer; /* or NULL */
    float2 scale;           /* of its parts */
    Factors factors;
    unsigned stride; /* between the points of a line, and the number of lines side by side */
    unsigned count;  /* of lines */
    int tile_bits;   /* of the lines in a block */
    int from, to;    /* the points to read and to write, on the side of space */
};

/* A thread's line, and its place among those that share it. */
struct Seat {
    float2 *cells;
    size_t first;
    int slot, slots;
    bool exists;
};

DEVICE Seat seat_of(const Columns &job)
{
    unsigned lane = threadIdx.x & ((1U << job.tile_bits) - 1);
    unsigned wanted = (blockIdx.x << job.tile_bits) + lane, line = min(wanted, job.count - 1);
    size_t first =
        (size_t)(line / job.stride) * job.stride * job.factors.length + line % job.stride;
    return {shared_memory<float2>() + lane, first, (int)threadIdx.x >> job.tile_bits,
            LINE_THREADS >> job.tile_bits, wanted < job.count};
}

template <int RADIX, bool INVERSE> DEVICE void outer_stage(const Columns &job, const Seat &seat)
{
    int span = INNER << job.factors.middle_bits, cell_span = skewed(span) << job.tile_bits;
    unsigned stride = span * job.stride;
    /* Small butterflies go several at a time, so that as many loads are in flight. */
#pragma unroll(RADIX <= 4 ? 4 : RADIX <= 8 ? 2 : 1)
    for (int t = seat.slot; t < span; t += seat.slots) {
        float2 *terms = job.spectrum + seat.first + (size_t)t * job.stride;
        float2 *cell = seat.cells + (skewed(t) << job.tile_bits);
        float2 points[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            points[r] = INVERSE                   ? cell[r * cell_span]
                        : r * span + t < job.from ? terms[r * stride]
                                                  : make_float2(0, 0);
        float2 turn = clockwise((float)t * (2.0f / RADIX) / (float)span);
        if (INVERSE) {
            turn_points(points, conjugate_of(turn));
            inverse_butterfly(points);
        } else {
            butterfly(points);
            turn_points(points, turn);
        }
#pragma unroll
        for (int r = 0; r < RADIX; r++) {
            if (!INVERSE)
                cell[r * cell_span] = points[r];
            else if (r * span + t < job.to && seat.exists)
                terms[r * stride] = points[r];
        }
    }
}

template <bool FORWARD, bool INVERSE> DEVICE void inner_stage(const Columns &job, const Seat &seat)
{
    for (int t = seat.slot; t < job.factors.length / INNER; t += seat.slots) {
        size_t first = seat.first + (size_t)t * INNER * job.stride;
        float2 *cell = seat.cells + (t * PITCH << job.tile_bits);
        float2 points[INNER];
#pragma unroll
        for (int r = 0; r < INNER; r++)
            points[r] = FORWARD ? cell[r << job.tile_bits] : job.spectrum[first + r * job.stride];
        if (FORWARD)
            butterfly(points);
        if (FORWARD && INVERSE) {
#pragma unroll
            for (int r = 0; r < INNER; r++) {
                float2 factor = __ldcs(job.transfer + first + r * job.stride);
                points[r] = points[r] * make_float2(factor.x * job.scale.x, factor.y * job.scale.y);
            }
        }
        if (INVERSE)
            inverse_butterfly(points);
#pragma unroll
        for (int r = 0; r < INNER; r++) {
            if (INVERSE)
                cell[r << job.tile_bits] = points[r];
            else if (seat.exists)
                job.spectrum[first + r * job.stride] = points[r];
        }
    }
}

/* The way there and back holds the transfer function too, and spills in fewer registers. */
template <bool FORWARD, bool INVERSE>
static __global__ void RESIDENT(LINE_THREADS, (FORWARD && INVERSE ? 2 : 3))
    pass_lines(const __grid_constant__ Columns job)
{
    Seat seat = seat_of(job);
    Factors factors = job.factors;
    if (FORWARD) {
        with_outer_radix(factors.outer, [&](auto radix) {
            outer_stage<decltype(radix)::value, false>(job, seat);
        });
        middle_stage<false>(seat.cells, 1 << job.tile_bits, factors.outer, seat.slot, seat.slots,
                            factors.middle_bits);
    }
    inner_stage<FORWARD, INVERSE>(job, seat);
    if (INVERSE) {
        middle_stage<true>(seat.cells, 1 << job.tile_bits, factors.outer, seat.slot, seat.slots,
                           factors.middle_bits);
        with_outer_radix(factors.outer,
                         [&](auto radix) { outer_stage<decltype(radix)::value, true>(job, seat); });
    }
}

/* A block has 16 lines where it can, which is a whole cache line, and more of short ones. */
static void launch_lines(FvStream *s, void (*kernel)(Columns), Columns job)
{
    int length = job.factors.length;
    auto bytes = [&] { return sizeof(float2) * skewed(length) << job.tile_bits; };
    job.tile_bits = length > 512 ? 3 : 4;
    while (length << (job.tile_bits + 1) <= TILE_POINTS)
        job.tile_bits++;
    while (bytes() > shared_memory_limit(s) || bytes() > 112 * FV_KIB)
        job.tile_bits--;
    launch(s, kernel,
           {dim3(FV_DIV_UP(job.count, 1U << job.tile_bits)), dim3(LINE_THREADS), bytes()}, job);
}

void gpu_pass_columns(FvStream *s, FvImage spectrum, FvColumnPass pass)
{
    auto *terms = (float2 *)spectrum.data;
    unsigned width = spectrum.width, plane = width * spectrum.height;
    float scale = 1 / (float)fv_pixel_count(spectrum);
    Columns along_y = {
        terms, NULL,        {},       factors_of(spectrum.height), width, width * pass.from.z,
        0,     pass.from.y, pass.to.y};
    Columns along_z = {terms,
                       (const float2 *)pass.transfer,
                       {scale, pass.conjugate ? -scale : scale},
                       factors_of(spectrum.depth),
                       plane,
                       plane,
                       0,
                       pass.from.z,
                       pass.to.z};
    launch_lines(s, pass_lines<true, false>, along_y);
    launch_lines(s, pass.transfer ? pass_lines<true, true> : pass_lines<true, false>, along_z);
    along_y.count = width * pass.to.z;
    if (pass.transfer)
        launch_lines(s, pass_lines<false, true>, along_y);
}
