/* Marching squares. Numbers the cracks in raster order and links each to the next. Doubling the
 * links then tells each its loop's first crack and the number of points on the way there, and a
 * scan over those first cracks gives each loop its position. Bound by the doublings: one for each
 * bit of the count. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/launch.cuh"

#include "backend/formulas/contours.h"

/* The cracks of 32 pixels in raster order, as a mask for each side. */
struct alignas(16) Word {
    unsigned sides[FV_SIDES];
};

struct Index {
    Word *words;
    double *ends; /* how many cracks there are up to the end of each word */
    size_t word_count;
};

struct alignas(16) Link {
    int x, y;
    short side, is_vertex;
    int next;
};

/* The cracks from one up to `end`. It may lap its loop, and then `points` no longer matters. */
struct alignas(16) Stretch {
    int end, first;
    unsigned points, points_to_first;
};

static __global__ void find_cracks(Index index, FvImage labels)
{
    size_t i = thread_in_grid();
    unsigned cracks = fv_cracks_of(&labels, (int)(i % labels.width), (int)(i / labels.width));
    Word word = {};
    int count = 0;
#pragma unroll
    for (int side = 0; side < FV_SIDES; side++) {
        word.sides[side] = __ballot_sync(ALL_LANES, cracks >> side & 1);
        count += __popc(word.sides[side]);
    }
    if (i % WARP == 0 && i / WARP < index.word_count) {
        index.words[i / WARP] = word;
        index.ends[i / WARP] = count;
    }
}

DEVICE int number_of(const Index &index, FvCrack crack, int width)
{
    size_t i = (size_t)crack.y * width + crack.x;
    Word word = index.words[i / WARP];
    int number = (int)index.ends[i / WARP];
#pragma unroll
    for (int side = 0; side < FV_SIDES; side++)
        number -= __popc(word.sides[side] >> i % WARP >> (side < crack.side));
    return number;
}

static __global__ void link_cracks(Link *links, Stretch *stretches, Index index, FvContours job)
{
    size_t i = thread_in_grid();
    if (i / WARP >= index.word_count)
        return;
    Word word = index.words[i / WARP];
    unsigned cracks = 0;
#pragma unroll
    for (int side = 0; side < FV_SIDES; side++)
        cracks |= (word.sides[side] >> i % WARP & 1) << side;
    for (int width = job.labels.width; cracks; cracks &= cracks - 1) {
        FvCrack at = {(int)(i % width), (int)(i / width), __ffs(cracks) - 1};
        int turn = fv_turn(&job, at, 1), own = number_of(index, at, width);
        int next = number_of(index, fv_next_crack(at, turn), width);
        bool is_vertex = fv_is_vertex(&job, at, turn);
        links[own] = {at.x, at.y, (short)at.side, is_vertex, next};
        stretches[own] = {next, own, is_vertex, 0};
    }
}

static __global__ void double_stretches(Stretch *to, const Stretch *from, int count)
{
    size_t i = thread_in_grid();
    if (i >= (size_t)count)
        return;
    Stretch near = from[i], far = from[near.end];
    to[i] = {far.end, min(near.first, far.first), near.points + far.points,
             far.first < near.first ? near.points + far.points_to_first : near.points_to_first};
}

struct Loops {
    const Link *links;
    const Stretch *stretches;
    int *polygons_through, *points_through; /* sums over the loops that begin up to each crack */
    int count;
};

static __global__ void measure_loops(Loops loops)
{
    int i = (int)thread_in_grid();
    if (i >= loops.count)
        return;
    bool is_first = loops.stretches[i].first == i;
    loops.polygons_through[i] = is_first;
    loops.points_through[i] =
        is_first
            ? loops.links[i].is_vertex + (int)loops.stretches[loops.links[i].next].points_to_first
            : 0;
}

static __global__ void write_loops(double *polygons, double *points, double *counts, Loops loops,
                                   FvContours job)
{
    int i = (int)thread_in_grid();
    if (i >= loops.count)
        return;
    Link link = loops.links[i];
    Stretch stretch = loops.stretches[i];
    FvCrack at = {link.x, link.y, link.side};
    int end = loops.points_through[stretch.first], position = end - (int)stretch.points_to_first;
    if (stretch.first == i) {
        position = i > 0 ? loops.points_through[i - 1] : 0;
        fv_write_polygon(polygons + (size_t)(loops.polygons_through[i] - 1) * FV_POLYGON_FIELDS,
                         &job, at, position, end - position);
    }
    if (link.is_vertex)
        fv_write_vertex(points + 2 * (size_t)position, &job, at);
    if (i == loops.count - 1) {
        counts[FV_CONTOUR_POLYGONS] = loops.polygons_through[i];
        counts[FV_CONTOUR_POINTS] = loops.points_through[i];
    }
}

static void trace(FvStream *s, FvImage polygons, FvImage points, double *counts, Index index,
                  const FvContours &job, int count)
{
    Scratch<Link> links(s, count);
    Scratch<Stretch> even(s, count), odd(s, count);
    Scratch<int> sums(s, 2 * (size_t)count);
    if (fv_failed(s->error))
        return;
    Stretch *stretches[2] = {even.get(), odd.get()};
    launch(s, link_cracks, grid_for(index.word_count * WARP), links.get(), even.get(), index, job);
    int turn = 0;
    for (; 1L << turn < count; turn++)
        launch(s, double_stretches, grid_for(count), stretches[1 - turn % 2], stretches[turn % 2],
               count);

    Loops loops = {links.get(), stretches[turn % 2], sums.get(), sums.get() + count, count};
    launch(s, measure_loops, grid_for(count), loops);
    FvImage both = fv_planar(fv_shape(count, 2, 1, FV_I32), sums.get());
    gpu_prefix_sum(s, both, both);
    launch(s, write_loops, grid_for(count), (double *)polygons.data, (double *)points.data, counts,
           loops, job);
}

void gpu_trace_contours(FvStream *s, FvImage polygons, FvImage points, FvImage counts,
                        const FvContours *job)
{
    size_t word_count = FV_DIV_UP(fv_pixel_count(job->labels), WARP);
    Scratch<Word> words(s, word_count);
    Scratch<double> ends(s, word_count);
    if (fv_failed(s->error))
        return;
    Index index = {words.get(), ends.get(), word_count};
    launch(s, find_cracks, grid_for(word_count * WARP), index, job->labels);
    FvImage row = fv_planar(fv_shape((int)word_count, 1, 1, FV_F64), index.ends);
    gpu_prefix_sum(s, row, row);

    double *found = (double *)counts.data, *total = index.ends + word_count - 1;
    gpu_clear(s, found, fv_image_bytes(counts));
    gpu_copy(s, found + FV_CONTOUR_CRACKS, total, sizeof *total);
    double count = gpu_fetch(s, total);
    if (count > 0 && count <= points.width)
        trace(s, polygons, points, found, index, *job, (int)count);
}
