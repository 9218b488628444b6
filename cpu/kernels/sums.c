#include "cpu/kernels/sums.h"

#include "cpu/runtime/tiles.h"

/* Eight sums in flight hide the latency of a multiply-add. */
enum { WIDE = 8, NARROW = FV_STRIP / FV_LANES };

/* Term k is at rows[k] + offset, or without `rows` at run + k. */
FV_INLINE void sum_block(float *out, int vectors, const float *run, float *const *rows,
                         ptrdiff_t offset, const float *weights, int taps)
{
    FvFloats sums[WIDE];
    const float *term = (rows ? rows[0] : run) + offset;
    FV_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++)
        sums[v] = weights[0] * fv_get(term + v * FV_LANES);
    for (int k = 1; k < taps; k++) {
        term = (rows ? rows[k] : run + k) + offset;
        FV_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++)
            sums[v] += weights[k] * fv_get(term + v * FV_LANES);
    }
    FV_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++)
        fv_put(out + v * FV_LANES, sums[v]);
}

FV_INLINE void sum_blocks(float *out, const float *run, float *const *rows, ptrdiff_t offset,
                          const float *weights, int taps, int count)
{
    int x = 0;
    for (; x + WIDE * FV_LANES <= count; x += WIDE * FV_LANES)
        sum_block(out + x, WIDE, run, rows, offset + x, weights, taps);
    if (x < count)
        sum_block(out + x, NARROW, run, rows, offset + x, weights, taps);
}

void fv_sum_along(float *out, const float *run, const float *weights, int taps, int count)
{
    sum_blocks(out, run, NULL, 0, weights, taps, count);
}

__attribute__((nonnull)) void fv_sum_down(float *out, float *const *rows, ptrdiff_t offset,
                                          const float *weights, int taps, int count)
{
    sum_blocks(out, NULL, rows, offset, weights, taps, count);
}
