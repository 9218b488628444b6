/* Decimation in time, in place, with radices 2, 3, 4, 5, 7 and 8. */
#include "cpu/fft/fft.h"

enum { LARGEST_RADIX = 8, CACHED_POINTS = 24 * 1024 / sizeof(FvPoint) };

/* a - ib and a + ib */
FV_INLINE void cross(FvPoint *minus, FvPoint *plus, FvPoint a, FvPoint b)
{
    *minus = (FvPoint){a.re + b.im, a.im - b.re};
    *plus = (FvPoint){a.re - b.im, a.im + b.re};
}

FV_INLINE void butterfly_2(FvPoint *first, FvPoint *second, FvPoint a, FvPoint b)
{
    *first = fv_point_sum(a, b);
    *second = fv_point_difference(a, b);
}

FV_INLINE void butterfly_4(FvPoint *out, FvPoint a, FvPoint b, FvPoint c, FvPoint d)
{
    butterfly_2(&out[0], &out[2], fv_point_sum(a, c), fv_point_sum(b, d));
    cross(&out[1], &out[3], fv_point_difference(a, c), fv_point_difference(b, d));
}

FV_INLINE FvPoint add_scaled(FvPoint a, FvPoint b, float factor)
{
    return (FvPoint){a.re + b.re * factor, a.im + b.im * factor};
}

FV_INLINE void butterfly_8(FvPoint *v)
{
    const float half_root = 0.70710678118654752f;
    FvPoint even[4], odd[4];
    butterfly_4(even, v[0], v[2], v[4], v[6]);
    butterfly_4(odd, v[1], v[3], v[5], v[7]);
    FvPoint first = {odd[1].re + odd[1].im, odd[1].im - odd[1].re};
    FvPoint third = {odd[3].re - odd[3].im, odd[3].re + odd[3].im};
    butterfly_2(&v[0], &v[4], even[0], odd[0]);
    cross(&v[2], &v[6], even[2], odd[2]);
    v[1] = add_scaled(even[1], first, half_root);
    v[5] = add_scaled(even[1], first, -half_root);
    v[3] = add_scaled(even[3], third, -half_root);
    v[7] = add_scaled(even[3], third, half_root);
}

/* The cosine and the sine of 2 pi k / radix, for a radix of 3, 5 or 7. */
FV_INLINE FvComplex odd_root(int radix, int k)
{
    static const FvComplex roots[3][4] = {
        {{1, 0}, {-0.5f, 0.86602540378f}},
        {{1, 0}, {0.30901699437f, 0.95105651630f}, {-0.80901699437f, 0.58778525229f}},
        {{1, 0},
         {0.62348980186f, 0.78183148247f},
         {-0.22252093396f, 0.97492791218f},
         {-0.90096886790f, 0.43388373912f}},
    };
    k %= radix;
    FvComplex root = roots[radix / 2 - 1][FV_MIN(k, radix - k)];
    return (FvComplex){root.re, 2 * k < radix ? root.im : -root.im};
}

FV_INLINE void butterfly_odd(FvPoint *v, int radix)
{
    FvPoint first = v[0], sums[4], differences[4];
    FV_UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        butterfly_2(&sums[j], &differences[j], v[j], v[radix - j]);
        v[0] = fv_point_sum(v[0], sums[j]);
    }
    FV_UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        FvComplex root = odd_root(radix, k);
        FvPoint cosines = add_scaled(first, sums[1], root.re);
        FvPoint sines = {differences[1].re * root.im, differences[1].im * root.im};
        FV_UNROLL
        for (int j = 2; j <= radix / 2; j++) {
            root = odd_root(radix, j * k);
            cosines = add_scaled(cosines, sums[j], root.re);
            sines = add_scaled(sines, differences[j], root.im);
        }
        cross(&v[k], &v[radix - k], cosines, sines);
    }
}

FV_INLINE void butterfly(FvPoint *at, int radix, ptrdiff_t span, const FvComplex *twiddles,
                         bool turns)
{
    FvPoint v[LARGEST_RADIX];
    FV_UNROLL
    for (int k = 0; k < radix; k++) {
        v[k] = (FvPoint){fv_in_register(at[k * span].re), fv_in_register(at[k * span].im)};
        if (turns && k > 0)
            v[k] = fv_point_times(v[k], twiddles[k - 1]);
    }
    if (radix == 2)
        butterfly_2(&v[0], &v[1], v[0], v[1]);
    else if (radix == 4)
        butterfly_4(v, v[0], v[1], v[2], v[3]);
    else if (radix == 8)
        butterfly_8(v);
    else
        butterfly_odd(v, radix);
    FV_UNROLL
    for (int k = 0; k < radix; k++) {
        at[k * span].re = v[k].re;
        at[k * span].im = v[k].im;
    }
}

FV_INLINE void run_radix(FvStage stage, int radix, FvPoint *points, int count)
{
    ptrdiff_t span = stage.span;
    for (FvPoint *block = points; block < points + count; block += span * radix) {
        butterfly(block, radix, span, NULL, false);
        for (ptrdiff_t j = 1; j < span; j++)
            butterfly(block + j, radix, span, stage.twiddles + j * (radix - 1), true);
    }
}

static void run_stage(FvStage stage, FvPoint *points, int count)
{
    if (stage.radix == 8)
        run_radix(stage, 8, points, count);
    else if (stage.radix == 7)
        run_radix(stage, 7, points, count);
    else if (stage.radix == 5)
        run_radix(stage, 5, points, count);
    else if (stage.radix == 4)
        run_radix(stage, 4, points, count);
    else if (stage.radix == 3)
        run_radix(stage, 3, points, count);
    else
        run_radix(stage, 2, points, count);
}

void fv_fft_stages(const FvFftPlan *plan, FvPoint *points)
{
    /* The early stages finish one piece before the next, while it is in the first-level cache. */
    int early = 0, piece = 1;
    while (early < plan->stage_count && piece * plan->stages[early].radix <= CACHED_POINTS)
        piece *= plan->stages[early++].radix;
    for (int at = 0; at < plan->points; at += piece)
        for (int i = 0; i < early; i++)
            run_stage(plan->stages[i], points + at, piece);
    for (int i = early; i < plan->stage_count; i++)
        run_stage(plan->stages[i], points, plan->points);
}
