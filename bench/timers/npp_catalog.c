/* NPP's nearest routine for each further operation. They do the same kind of work as our steps,
 * mostly with other constants, so only their times are used. */
#include "bench/timers/npp_routines.h"

#include <nppi.h>

#define TWO(c) (c)->src, (c)->step, (c)->other, (c)->step, (c)->dst, (c)->dst_step, (c)->size
#define WARPED(c) (c)->src, (c)->size, (c)->step, whole(c), (c)->dst, (c)->dst_step, whole(c)
#define MORPHED(c) BORDERED(c), (c)->mask, window(c), center(c), (c)->scratch, BORDER

static const Npp8u low[] = {51, 51, 51}, high[] = {204, 204, 204};
static const Npp32f sepia[3][4] = {
    {0.39f, 0.77f, 0.19f}, {0.35f, 0.69f, 0.17f}, {0.27f, 0.53f, 0.13f}};
static const double tilt[3][3] = {{0.9, 0.2, -5}, {-0.1, 1.1, 8}, {0.00002, 0.00001, 1}};

static NppiRect whole(const NppCall *c)
{
    return (NppiRect){0, 0, c->size.width, c->size.height};
}

/* More than any of these asks for. */
static size_t ample_bytes(const NppCall *c)
{
    return 32 * (size_t)c->step * (size_t)c->size.height;
}

/* Its name here, what it takes, its result's channels, NPP's name, and all arguments but one. */
#define ROUTINES(X)                                                                                \
    X(FilterSharpen, NOTHING, 3, FilterSharpen_8u_C3R, PLAIN(c))                                   \
    X(FilterUnsharpBorder, NOTHING, 3, FilterUnsharpBorder_8u_C3R, c->src, c->step, corner,        \
      c->dst, c->dst_step, c->size, 8, 2, 1, 0, BORDER, c->scratch)                                \
    X(FilterPrewittVert, NOTHING, 3, FilterPrewittVert_8u_C3R, PLAIN(c))                           \
    X(FilterLaplace, NOTHING, 3, FilterLaplace_8u_C3R, PLAIN(c), NPP_MASK_SIZE_3_X_3)              \
    X(FilterCannyBorder, NOTHING, 1, FilterCannyBorder_8u_C1R, BORDERED(c), NPP_FILTER_SOBEL,      \
      NPP_MASK_SIZE_3_X_3, 25, 51, nppiNormL2, BORDER, c->scratch)                                 \
    X(Mirror, NOTHING, 3, Mirror_8u_C3R, PLAIN(c), NPP_VERTICAL_AXIS)                              \
    X(Transpose, NOTHING, 3, Transpose_8u_C3R, c->src, c->step, c->dst, 3 * c->size.height,        \
      c->size)                                                                                     \
    X(Rotate, NOTHING, 3, Rotate_8u_C3R, WARPED(c), 12, -180, 420, NPPI_INTER_LINEAR)              \
    X(WarpAffine, NOTHING, 3, WarpAffine_8u_C3R, WARPED(c), tilt, NPPI_INTER_LINEAR)               \
    X(WarpPerspective, NOTHING, 3, WarpPerspective_8u_C3R, WARPED(c), tilt, NPPI_INTER_LINEAR)     \
    X(CopyChannel, NOTHING, 1, Copy_8u_C3C1R, PLAIN(c))                                            \
    X(RGBToHSV, NOTHING, 3, RGBToHSV_8u_C3R, PLAIN(c))                                             \
    X(GammaFwd, NOTHING, 3, GammaFwd_8u_C3R, PLAIN(c))                                             \
    X(GammaInv, NOTHING, 3, GammaInv_8u_C3R, PLAIN(c))                                             \
    X(ColorTwist32f, NOTHING, 3, ColorTwist32f_8u_C3R, PLAIN(c), sepia)                            \
    X(CFAToRGB, NOTHING, 3, CFAToRGB_8u_C1C3R, c->src, c->step, c->size, whole(c), c->dst,         \
      c->dst_step, NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED)                                          \
    X(LUTPalette, NOTHING, 3, LUTPalette_8u_C3R, PLAIN(c),                                         \
      (const Npp8u *[]){c->scratch, c->scratch, c->scratch}, 8)                                    \
    X(AddC, NOTHING, 3, AddC_8u_C3RSfs, c->src, c->step, low, c->dst, c->dst_step, c->size, 0)     \
    X(Not, NOTHING, 3, Not_8u_C3R, PLAIN(c))                                                       \
    X(ThresholdLTValGTVal, NOTHING, 3, Threshold_LTValGTVal_8u_C3R, PLAIN(c), low, low, high,      \
      high)                                                                                        \
    X(Add, NOTHING, 3, Add_8u_C3RSfs, TWO(c), 0)                                                   \
    X(Sub, NOTHING, 3, Sub_8u_C3RSfs, TWO(c), 0)                                                   \
    X(MulScale, NOTHING, 3, MulScale_8u_C3R, TWO(c))                                               \
    X(Div, NOTHING, 3, Div_8u_C3RSfs, TWO(c), -8)                                                  \
    X(AbsDiff, NOTHING, 3, AbsDiff_8u_C3R, TWO(c))                                                 \
    X(And, NOTHING, 3, And_8u_C3R, TWO(c))                                                         \
    X(Or, NOTHING, 3, Or_8u_C3R, TWO(c))                                                           \
    X(Xor, NOTHING, 3, Xor_8u_C3R, TWO(c))                                                         \
    X(AlphaCompC, NOTHING, 3, AlphaCompC_8u_C3R, c->src, c->step, 128, c->other, c->step, 128,     \
      c->dst, c->dst_step, c->size, NPPI_OP_ALPHA_PLUS)                                            \
    X(Sqrt, NOTHING, 3, Sqrt_8u_C3RSfs, PLAIN(c), -4)                                              \
    X(CompareC, NOTHING, 1, CompareC_8u_C1R, c->src, c->step, 127, c->dst, c->dst_step, c->size,   \
      NPP_CMP_GREATER)                                                                             \
    X(Erode, SIDE, 3, Erode_8u_C3R, PLAIN(c), c->mask, window(c), center(c))                       \
    X(MorphOpenBorder, SIDE, 3, MorphOpenBorder_8u_C3R, MORPHED(c))                                \
    X(MorphCloseBorder, SIDE, 3, MorphCloseBorder_8u_C3R, MORPHED(c))                              \
    X(MorphTopHatBorder, SIDE, 3, MorphTopHatBorder_8u_C3R, MORPHED(c))                            \
    X(MorphBlackHatBorder, SIDE, 3, MorphBlackHatBorder_8u_C3R, MORPHED(c))                        \
    X(MorphGradientBorder, SIDE, 3, MorphGradientBorder_8u_C3R, MORPHED(c))                        \
    X(MeanStdDev, NOTHING, 1, Mean_StdDev_8u_C1R, c->src, c->step, c->size, c->scratch,            \
      (Npp64f *)c->dst, (Npp64f *)c->dst + 1)                                                      \
    X(HistogramEven, NOTHING, 1, HistogramEven_8u_C1R, c->src, c->step, c->size, (Npp32s *)c->dst, \
      257, 0, 256, c->scratch)

#define DEFINE(name, takes, channels, routine, ...)          \
    static NppStatus run_##name(const NppCall *c)            \
    {                                                        \
        return nppi##routine##_Ctx(__VA_ARGS__, c->context); \
    }
ROUTINES(DEFINE)

#define LIST(name, takes, channels, ...) {#name, run_##name, TAKES_##takes, channels, ample_bytes},
const NppRoutine npp_catalog[] = {ROUTINES(LIST){0}};
