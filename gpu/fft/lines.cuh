/* Transforms of whole lines in shared memory. threadIdx.y picks the line. Both ways compute the
 * forward transform: an inverse is that between conjugates. */
#pragma once

#include "gpu/fft/butterfly.cuh"
#include "gpu/fft/plan.cuh"

struct Lines {
    Plan plan;
    int pitch;                /* in cells */
    float2 *chirp, *response; /* for Bluestein's method */
};

DEVICE float2 *line_of(const Lines &lines)
{
    return shared_memory<float2>() + threadIdx.y * lines.pitch;
}

DEVICE int cell_of(const Order &order, int i)
{
    int cell = i * order.digits[0].weight;
#pragma unroll
    for (int d = 1; d < MOST_STAGES; d++)
        cell += order.digits[d].divisor.quotient(i) * order.digits[d].weight;
    return cell;
}

/* Decimation in frequency on the way to the terms, and in time on the way back. */
template <int RADIX>
DEVICE void run_butterflies(float2 *line, const Stage &stage, int part_pitch, bool to_terms)
{
    bool turns = stage.span.value > 1;
#pragma unroll 1
    for (int b = threadIdx.x; b < stage.butterflies; b += blockDim.x) {
        int within = stage.parts.quotient(b), part = b - within * stage.parts.value;
        int j = within - stage.span.quotient(within) * stage.span.value;
        float2 *first = line + part * part_pitch + (within - j) * RADIX + j;
        float2 turn = {}, points[RADIX];
        if (turns)
            turn = clockwise((float)j * stage.half_turns);
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            points[r] = first[r * stage.stride];
        if (turns && !to_terms)
            twiddle(points, turn);
        butterfly(points);
        if (turns && to_terms)
            twiddle(points, turn);
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            first[r * stage.stride] = points[r];
    }
}

/* With a barrier before and after. */
DEVICE void run_stages(const Lines &lines, bool to_terms)
{
    const Plan &plan = lines.plan;
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < plan.stage_count; i++) {
        const Stage &stage = plan.stages[to_terms ? i : plan.stage_count - 1 - i];
        with_radix<16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2>(
            stage.radix, [&](auto radix) {
                run_butterflies<decltype(radix)::value>(line_of(lines), stage, plan.part_pitch,
                                                        to_terms);
            });
        __syncthreads();
    }
}

/* A thread's share of a line's elements under `end`: every blockDim.x-th of a period from `first`,
 * and those that are whole periods on from each. So cells and offsets take one addition each. */
template <typename T> struct Walk {
    const Order &order;
    float2 *line;
    int length, first, end;
    T *row; /* in memory */
    ptrdiff_t stride;
};

template <typename T> struct Place {
    int index;
    float2 *cell, *mirror_cell; /* the second is of length - index */
    T *memory;
};

template <typename T> DEVICE Place<T> place_at(const Walk<T> &walk, int i)
{
    return {i, walk.line + cell_of(walk.order, i), walk.line + cell_of(walk.order, walk.length - i),
            walk.row + i * walk.stride};
}

template <typename T> DEVICE Place<T> period_on(const Walk<T> &walk, Place<T> at)
{
    const Order &order = walk.order;
    return {at.index + order.period, at.cell + order.step, at.mirror_cell - order.step,
            at.memory + order.period * walk.stride};
}

template <typename T, typename Body> DEVICE void for_each(const Walk<T> &walk, Body body)
{
#pragma unroll 1
    for (int i = walk.first; i < walk.order.period; i += blockDim.x)
#pragma unroll 1
        for (Place<T> at = place_at(walk, i); at.index < walk.end; at = period_on(walk, at))
            body(at);
}

/* Calls use(place, fetch(place)) along a walk of at most PERIODS, whose fetches overlap. */
template <int PERIODS = LARGEST_RADIX, typename T, typename Fetch, typename Use>
DEVICE void gather(const Walk<T> &walk, Fetch fetch, Use use)
{
#pragma unroll 1
    for (int i = walk.first; i < min(walk.order.period, walk.end); i += blockDim.x) {
        Place<T> first = place_at(walk, i), at = first;
        decltype(fetch(at)) fetched[PERIODS] = {};
#pragma unroll
        for (int r = 0; r < PERIODS; r++, at = period_on(walk, at))
            if (at.index < walk.end)
                fetched[r] = fetch(at);
        at = first;
#pragma unroll
        for (int r = 0; r < PERIODS; r++, at = period_on(walk, at)) {
            if (at.index >= walk.end)
                break;
            use(at, fetched[r]);
        }
    }
}

template <typename T, typename Use> DEVICE void gather(const Walk<T> &walk, Use use)
{
    gather(
        walk, [](Place<T> at) { return *at.memory; }, use);
}

/* Sets the first `count` points to their conjugates, if asked, times `factors`. */
DEVICE void multiply_line(const Lines &lines, const float2 *factors, int count, bool conjugate)
{
    const Plan &plan = lines.plan;
    gather(Walk<const float2>{plan.point_order, line_of(lines), plan.length, (int)threadIdx.x,
                              count, factors, 1},
           [&](auto at, float2 factor) { *at.cell = conjugate_if(conjugate, *at.cell) * factor; });
}

/* From the cells of the points to those of the terms, or the other way. With a barrier before and
 * after.
 *
 * By Bluestein's method the transform is chirp * ((line * chirp) convolved with the chirp's
 * conjugate), and that convolution may be padded to any length. It takes two rounds of the one
 * loop, since the stages' code is long. */
DEVICE void transform_lines(const Lines &lines, bool to_terms)
{
    const Plan &plan = lines.plan;
    if (lines.chirp) {
        __syncthreads();
        multiply_line(lines, lines.chirp, plan.length, false);
        for (int i = plan.length + threadIdx.x; i < plan.points; i += blockDim.x)
            line_of(lines)[cell_of(plan.point_order, i)] = make_float2(0, 0);
    }
#pragma unroll 1
    for (int round = 0; round < 2; round++) {
        run_stages(lines, lines.chirp ? round == 0 : to_terms);
        if (!lines.chirp)
            return;
        multiply_line(lines, round ? lines.chirp : lines.response,
                      round ? plan.length : plan.points, true);
    }
    __syncthreads();
}
