/* The FFT. Each lane of a vector carries a line of its own, so that every butterfly is plain
 * arithmetic whatever the radix, and the digit reversal costs nothing as the lines are gathered.
 * That is also why it works in place: a Stockham pass would double the footprint for nothing.
 *
 * FFTW is under the GPL. Against pocketfft (SciPy 1.17's build; one Zen 3 thread, least CPU time of
 * seven), the solvers' real transforms from 256 x 256 to 4096 x 2560 are 1.8 to 2.2 times as fast
 * with AVX2, and 1.1 to 1.4 times with SSE2. A signal of 2^20 samples is level, and 1001 x 997,
 * which needs Bluestein's method, takes 1.5 times as long. */
#pragma once

#include "cpu/fft/plan.h"
#include "cpu/kernels/kernels.h"

/* One point of FV_LANES lines. */
typedef struct {
    FvFloats re, im;
} FvPoint;

/* The forward transform in place, of points that lie at plan->positions. Any thread may call it. */
void fv_fft_stages(const FvFftPlan *plan, FvPoint *points) FV_PER_ISA(fv_fft_stages);

typedef enum {
    FV_FORWARD,
    FV_INVERSE,
    FV_FROM_REAL, /* src holds real rows as pairs, and dst is one point wider */
    FV_TO_REAL,   /* the inverse of that */
} FvDirection;

/* Each transforms every row, times `scale`; long rows are those past FV_LONGEST_PLAN. The views are
 * C64, and dst may lie where src does. */
void fv_fft_long_rows(FvStream *s, FvImage dst, FvImage src, FvDirection direction, float scale)
    FV_PER_ISA(fv_fft_long_rows);
void fv_fft_short_rows(FvStream *s, FvImage dst, FvImage src, FvDirection direction, float scale)
    FV_PER_ISA(fv_fft_short_rows);

FV_INLINE FvPoint fv_point_sum(FvPoint a, FvPoint b)
{
    return (FvPoint){a.re + b.re, a.im + b.im};
}

FV_INLINE FvPoint fv_point_difference(FvPoint a, FvPoint b)
{
    return (FvPoint){a.re - b.re, a.im - b.im};
}

FV_INLINE FvPoint fv_point_times(FvPoint a, FvComplex w)
{
    return (FvPoint){a.re * w.re - a.im * w.im, a.re * w.im + a.im * w.re};
}

FV_INLINE FvPoint fv_point_conjugate(FvPoint a)
{
    return (FvPoint){a.re, -a.im};
}

/* Between points k and n - k of a real line's spectrum, and those of the transform of its samples
 * taken in pairs. `turn` is exp(-i pi k / n). Towards the spectrum the results are doubled. */
FV_INLINE void fv_untangle(FvPoint *low, FvPoint *high, FvComplex turn, bool to_spectrum)
{
    FvPoint mirrored = fv_point_conjugate(*high), even = fv_point_sum(*low, mirrored);
    FvComplex factor = {turn.im, to_spectrum ? -turn.re : turn.re};
    FvPoint odd = fv_point_times(fv_point_difference(*low, mirrored), factor);
    *low = fv_point_sum(even, odd);
    *high = (FvPoint){even.re - odd.re, odd.im - even.im};
}
