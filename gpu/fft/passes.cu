/* A block loads a few rows of one channel into shared memory, transforms them there, and stores
 * them. Bound by the rate of instructions and, where the rows are columns in memory, by the L2
 * cache, since a few neighboring terms straddle its sectors. */
#include "gpu/fft/passes.cuh"

#include "gpu/fft/lines.cuh"
#include "gpu/kernels/samples.cuh"
#include "gpu/runtime/shareable.cuh"

enum { MOST_THREADS = 1024, HALF_PERIODS = LARGEST_RADIX / 2 + 1 };

struct Pass {
    Lines lines;
    int line_count; /* in a channel */
    FvImage points;
    uint64_t fold_turns; /* 2^64 / folded_length, or 0 */
    Terms terms;
    bool conjugate;
    float scale;
};

template <typename T> struct Pair {
    T first, second;
};

template <typename T> DEVICE Pair<T> pair_of(T first, T second)
{
    return {first, second};
}

/* The line that a thread moves from or to memory, and where its walk begins. */
struct Share {
    float2 *line;
    int index, channel, first;
};

static inline __host__ __device__ bool lies_across(const FvImage &image)
{
    return image.height > 1 && llabs(image.y_stride) < llabs(image.x_stride);
}

/* Neighboring threads take what lies side by side in `image`. */
DEVICE Share share_of(const Pass &pass, const FvImage &image)
{
    int line = threadIdx.y, first = threadIdx.x;
    if (lies_across(image)) {
        unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
        line = thread & (blockDim.y - 1);
        first = thread >> (__ffs(blockDim.y) - 1);
    }
    unsigned group = blockIdx.x / pass.points.channels;
    int index = group * blockDim.y + line;
    return {shared_memory<float2>() + line * pass.lines.pitch, min(index, pass.line_count - 1),
            (int)(blockIdx.x - group * pass.points.channels),
            index < pass.line_count ? first : LONGEST_LINE};
}

template <typename T>
DEVICE Walk<T> over_points(const Pass &pass, const Share &share, T *data, int y)
{
    const Plan &plan = pass.lines.plan;
    T *row = data + offset_of(pass.points, 0, y, share.channel);
    return {plan.point_order, share.line, plan.length,         share.first,
            plan.length,      row,        pass.points.x_stride};
}

template <typename T>
DEVICE Walk<T> over_terms(const Pass &pass, const Share &share, int y, int count)
{
    const Plan &plan = pass.lines.plan;
    const FvImage &terms = pass.terms.image;
    T *row = (T *)terms.data + offset_of(terms, 0, y, share.channel);
    return {plan.term_order, share.line, plan.length, share.first, count, row, terms.x_stride};
}

/* The twiddles between the two passes over a folded row, for the points of the thread's walk. */
DEVICE void turn_points(const Pass &pass, const Share &share)
{
    if (uint64_t turns = pass.fold_turns * share.index)
        for_each(over_points(pass, share, (float2 *)pass.points.data, share.index),
                 [&](auto at) { *at.cell = *at.cell * clockwise_fixed(turns * at.index); });
}

DEVICE void load_points(const Pass &pass)
{
    const FvImage &image = pass.points;
    Share share = share_of(pass, image);
    if (image.type == FV_C64)
        gather(over_points(pass, share, (float2 *)image.data, share.index),
               [](auto at, float2 point) { *at.cell = point; });
    else
        with_input(image, [&](auto *data) {
            gather(over_points(pass, share, data, share.index),
                   [](auto at, auto real) { *at.cell = as_complex(to_float(real)); });
        });
    turn_points(pass, share);
}

/* Ends an inverse, so it takes the conjugates. */
DEVICE void store_points(const Pass &pass)
{
    const FvImage &image = pass.points;
    Share share = share_of(pass, image);
    turn_points(pass, share);
    if (image.type == FV_C64)
        for_each(over_points(pass, share, (float2 *)image.data, share.index),
                 [&](auto at) { *at.memory = conjugate_of(*at.cell) * pass.scale; });
    else
        with_output(image, [&](auto *data) {
            for_each(over_points(pass, share, data, share.index),
                     [&](auto at) { store(at.memory, at.cell->x * pass.scale); });
        });
}

/* How many of a row's terms are kept in it. The rest are kept only at their mirrors. */
DEVICE int own_count(const Pass &pass, int y)
{
    int length = pass.lines.plan.length, period = pass.terms.period;
    return pass.terms.halves == LOWER_HALF ? (period * length / 2 - y) / period + 1 : length;
}

/* A walk over the mirrors of a row's terms, which run backwards through another row. Unless rows
 * are folded, the first would lie past its end, and lies at its start. */
template <typename T> struct Mirrors {
    Walk<T> walk;
    T *of_first;

    __device__ Mirrors(const Pass &pass, const Share &share)
        : walk(over_terms<T>(pass, share, share.index ? pass.terms.period - share.index : 0,
                             pass.lines.plan.length))
    {
        bool wraps = !pass.fold_turns || share.index == 0;
        T *start = walk.row;
        walk.row += (wraps ? walk.length : walk.length - 1) * walk.stride;
        walk.stride = -walk.stride;
        of_first = wraps ? start : walk.row;
    }
    __device__ T &operator[](Place<T> at) const
    {
        return *(at.index ? at.memory : of_first);
    }
};

/* Calls use(cell, term) for the thread's share of the terms. */
template <typename Term, typename Use> DEVICE void gather_terms(const Pass &pass, Use use)
{
    Share share = share_of(pass, pass.terms.image);
    int count = own_count(pass, share.index);
    gather(over_terms<Term>(pass, share, share.index, count),
           [&](auto at, Term term) { use(*at.cell, as_complex(term)); });
    if (pass.terms.halves != LOWER_HALF)
        return;
    Mirrors<Term> mirrors(pass, share);
    gather(
        mirrors.walk, [&](auto at) { return at.index < count ? Term() : mirrors[at]; },
        [&](auto at, Term term) {
            if (at.index >= count)
                use(*at.cell, conjugate_of(as_complex(term)));
        });
}

/* Begins an inverse, so it takes the conjugates. */
DEVICE void load_terms(const Pass &pass)
{
    gather_terms<float2>(pass, [](float2 &cell, float2 term) { cell = conjugate_of(term); });
    if (pass.terms.halves != BOTH_HALVES)
        return;
    Mirrors<float2> mirrors(pass, share_of(pass, pass.terms.image));
    gather(
        mirrors.walk, [&](auto at) { return mirrors[at]; },
        [](auto at, float2 term) { *at.cell = (*at.cell + term) * 0.5f; });
}

DEVICE void store_terms(const Pass &pass)
{
    Share share = share_of(pass, pass.terms.image);
    int y = share.index, count = own_count(pass, y);
    for_each(over_terms<float2>(pass, share, y, count),
             [&](auto at) { *at.memory = *at.cell * pass.scale; });
    /* A row that mirrors itself has both terms of each pair. */
    if (pass.terms.halves == OWN_ROWS || y == 0 || 2 * y == pass.terms.period)
        return;
    Mirrors<float2> mirrors(pass, share);
    int first = pass.terms.halves == BOTH_HALVES ? 0 : count;
    for_each(mirrors.walk, [&](auto at) {
        if (at.index >= first)
            mirrors[at] = conjugate_of(*at.cell) * pass.scale;
    });
}

DEVICE void forward_rows(const Pass &pass)
{
    load_points(pass);
    transform_lines(pass.lines, true);
    store_terms(pass);
}

DEVICE void inverse_rows(const Pass &pass)
{
    load_terms(pass);
    transform_lines(pass.lines, false);
    store_points(pass);
}

DEVICE void filter_rows(const Pass &pass)
{
    auto multiply = [&](float2 &cell, float2 factor) {
        cell = conjugate_of(cell * conjugate_if(pass.conjugate, factor));
    };
    load_points(pass);
#pragma unroll 1
    for (bool to_terms = true;; to_terms = false) { /* so that the stages' code is fetched once */
        transform_lines(pass.lines, to_terms);
        if (!to_terms)
            break;
        if (pass.terms.image.type == FV_C64)
            gather_terms<float2>(pass, multiply);
        else
            gather_terms<float>(pass, multiply);
    }
    store_points(pass);
}

/* Two real rows go through one line, as its real and imaginary parts. A last odd row is both. */
DEVICE ptrdiff_t to_second_row(const FvImage &image, const Share &share)
{
    return 2 * share.index + 1 < image.height ? image.y_stride : 0;
}

DEVICE void forward_real_rows(const Pass &pass)
{
    const FvImage &real = pass.points, &terms = pass.terms.image;
    Share share = share_of(pass, real);
    ptrdiff_t second = to_second_row(real, share);
    with_input(real, [&](auto *data) {
        gather(
            over_points(pass, share, data, 2 * share.index),
            [&](auto at) { return pair_of(at.memory[0], at.memory[second]); },
            [](auto at, auto both) {
                *at.cell = make_float2(to_float(both.first), to_float(both.second));
            });
    });
    transform_lines(pass.lines, true);

    share = share_of(pass, terms);
    second = to_second_row(terms, share);
    for_each(over_terms<float2>(pass, share, 2 * share.index, terms.width), [&](auto at) {
        float2 term = *at.cell, mirror = conjugate_of(at.index ? *at.mirror_cell : term);
        at.memory[second] = times_minus_i(term - mirror) * (pass.scale / 2);
        at.memory[0] = (term + mirror) * (pass.scale / 2);
    });
}

DEVICE void inverse_real_rows(const Pass &pass)
{
    const FvImage &real = pass.points, &terms = pass.terms.image;
    Share share = share_of(pass, terms);
    ptrdiff_t second = to_second_row(terms, share);
    gather<HALF_PERIODS>(
        over_terms<float2>(pass, share, 2 * share.index, terms.width),
        [&](auto at) { return pair_of(at.memory[0], at.memory[second]); },
        [&](auto at, Pair<float2> both) {
            float2 a = both.first, b = both.second;
            if (at.index == 0 || 2 * at.index == real.width)
                a.y = b.y = 0; /* as they are in the spectrum of anything real */
            else
                *at.mirror_cell = a + times_minus_i(b);
            *at.cell = conjugate_of(a - times_minus_i(b));
        });
    transform_lines(pass.lines, false);

    share = share_of(pass, real);
    second = to_second_row(real, share);
    with_output(real, [&](auto *data) {
        for_each(over_points(pass, share, data, 2 * share.index), [&](auto at) {
            float2 point = *at.cell * pass.scale;
            store(at.memory + second, -point.y);
            store(at.memory, point.x);
        });
    });
}

/* The chirp, and what transform_lines multiplies by: the transform of the chirp to both sides
 * of 0, which is the conjugate of its conjugate's. One block. */
static __global__ void RESIDENT(MOST_THREADS, 1) make_chirp(const __grid_constant__ Lines lines)
{
    const Plan &plan = lines.plan;
    const Order &order = plan.point_order;
    float2 *line = shared_memory<float2>();
    for (int i = threadIdx.x; 2 * i <= plan.points; i += blockDim.x) {
        float2 point = make_float2(0, 0);
        if (i < plan.length)
            lines.chirp[i] = point = chirp_at(i, plan.length);
        line[cell_of(order, i)] = line[cell_of(order, i ? plan.points - i : 0)] = point;
    }
    run_stages(lines, true);
    for (int i = threadIdx.x; i < plan.points; i += blockDim.x)
        lines.response[i] = line[cell_of(order, i)] * (1 / (float)plan.points);
}

/* Puts the same point of `count` lines in different banks, so that they load side by side. */
static int pitch_for(const Plan &plan, int count)
{
    return FV_ROUND_UP(plan.cells, 16) + FV_MAX(16 / count, 1);
}

static size_t bytes_for(const Plan &plan, int count)
{
    return sizeof(float2) * count * pitch_for(plan, count);
}

/* How many lines a block takes: a power of two. */
static int lines_in_block(FvStream *s, const Pass &pass)
{
    enum { FEWEST_POINTS = 1024, MOST_COLUMNS = 8 };
    const Plan &plan = pass.lines.plan;
    auto can_double = [&](int count) {
        return count < FV_MIN(pass.line_count, 128) &&
               bytes_for(plan, 2 * count) <= shared_memory_limit(s);
    };
    int count = 1;
    while (count * plan.points < FEWEST_POINTS && can_double(count))
        count *= 2;
    if (!lies_across(pass.points) && !lies_across(pass.terms.image))
        return count;

    /* The busiest multiprocessor sets the time. A block of columns straddles sectors at its sides,
     * which costs as much as two more columns would. */
    auto cost = [&](int columns) {
        size_t blocks = (size_t)FV_DIV_UP(pass.line_count, columns) * pass.points.channels;
        return FV_DIV_UP(blocks, gpu_properties(s).multiProcessorCount) * (columns + 2);
    };
    int best = count;
    while (count < MOST_COLUMNS && can_double(count)) {
        count *= 2;
        best = cost(count) < cost(best) ? count : best;
    }
    return best;
}

/* The fewest threads for a line that take it through its stages as soon as `most` would. */
static int threads_for(const Plan &plan, int most)
{
    int threads = 1;
    for (int i = 0; i < plan.stage_count; i++) {
        int butterflies = plan.stages[i].butterflies, rounds = FV_DIV_UP(butterflies, most);
        threads = FV_MAX(threads, FV_DIV_UP(butterflies, rounds));
    }
    return threads;
}

static Grid grid_for_pass(FvStream *s, const Pass &pass)
{
    const Plan &plan = pass.lines.plan;
    int count = lines_in_block(s, pass);
    unsigned blocks = FV_DIV_UP(pass.line_count, count) * pass.points.channels;
    size_t bytes = bytes_for(plan, count);

    /* Registers limit a multiprocessor's threads, which its blocks share. But fewer blocks are
     * better than one that loads its lines in several rounds. */
    int wanted = FV_DIV_UP(blocks, gpu_properties(s).multiProcessorCount);
    int resident = FV_MIN((int)(shared_memory_limit(s) / bytes), FV_MIN(wanted, 8));
    int most = MOST_THREADS / resident / WARP * WARP;
    most = FV_MAX(most, FV_MIN(plan.point_order.period * count, 256));
    return {dim3(blocks), dim3(threads_for(plan, most / count), count), bytes};
}

static Pass pass_over(Points points, Terms terms, int line_count, float scale)
{
    return {{plan_for(points.image.width), 0, nullptr, nullptr},
            line_count,
            points.image,
            points.folded_length ? UINT64_MAX / points.folded_length : 0,
            terms,
            false,
            scale};
}

template <auto KERNEL> static void launch_pass(FvStream *s, Pass pass)
{
    Lines &lines = pass.lines;
    const Plan &plan = lines.plan;
    Grid grid = grid_for_pass(s, pass);
    lines.pitch = pitch_for(plan, (int)grid.threads.y);
    if (plan.points == plan.length) {
        launch_early<KERNEL, MOST_THREADS, 1>(s, grid, pass);
        return;
    }
    Scratch<float2> chirp(s, plan.length), response(s, plan.points);
    lines.chirp = chirp.get();
    lines.response = response.get();
    int threads = FV_MIN(plan.length, (int)MOST_THREADS);
    launch(s, make_chirp, {dim3(1), dim3(threads), bytes_for(plan, 1)}, lines);
    launch_early<KERNEL, MOST_THREADS, 1>(s, grid, pass);
}

void complex_pass(FvStream *s, Points points, Terms terms, Direction direction, float scale)
{
    auto *start = direction == FORWARD ? launch_pass<forward_rows> : launch_pass<inverse_rows>;
    start(s, pass_over(points, terms, points.image.height, scale));
}

void real_pass(FvStream *s, FvImage real, FvImage terms, Direction direction, float scale)
{
    auto *start =
        direction == FORWARD ? launch_pass<forward_real_rows> : launch_pass<inverse_real_rows>;
    start(s, pass_over({real}, {terms}, FV_DIV_UP(real.height, 2), scale));
}

void filter_pass(FvStream *s, Points points, Terms filter, bool conjugate, float scale)
{
    Pass pass = pass_over(points, filter, points.image.height, scale);
    pass.conjugate = conjugate;
    launch_pass<filter_rows>(s, pass);
}
