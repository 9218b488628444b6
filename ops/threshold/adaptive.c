#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/op.h"

/* Under a step of 16 bits, and over the rounding of a mean: a flat area never exceeds itself. */
#define TIE 1e-5

typedef enum { SAUVOLA, MEAN } Method;
static const char *const methods[] = {"sauvola", "mean", NULL};

typedef struct {
    Method method;
    int radius;
    double k, offset;
    FvBorder border;
} Adaptive;

static const FvParam params[] = {
    FV_CHOICE(Adaptive, method, SAUVOLA, methods,
              "The level, from a window's mean m and deviation s: m (1 + k (2 s - 1)), or m"),
    FV_INTEGER(Adaptive, radius, 7, 1, 2000,
               "How far the window reaches; more than a stroke is wide"),
    FV_REAL(Adaptive, k, 0.2, 0, 1, "For sauvola; more leaves less ink"),
    FV_REAL(Adaptive, offset, 0, -FV_MAX_VALUE, FV_MAX_VALUE, "Taken off the level"),
    FV_BORDER(Adaptive, border),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Adaptive *a = args;
    fv_check_level(x, in, "offset", a->offset);
    FvTones tones = fv_report_tones(x, fv_tones(x, in));
    double unit = tones.is_measured ? tones.white - tones.black : 1;
    double white = tones.is_measured ? 1 : tones.white;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_stretch_tones(p, fv_load(p, in), tones);
    FvValue luma = fv_luma(p, fv_flatten(p, pixel)); /* what is clear is paper */
    FvImage shape = fv_shape(in.width, in.height, a->method == SAUVOLA ? 2 : 1, FV_F32);
    FvImage powers = fv_map(p, fv_floats(x, shape), (FvPixel){.at = {luma, fv_mul(p, luma, luma)}});
    FvPixel means = fv_load(p, fv_box(x, fv_floats(x, shape), powers, a->radius,
                                      fv_radius_y(in, a->radius), a->border));

    FvValue level = means.at[0];
    if (a->method == SAUVOLA) {
        FvValue variance =
            fv_max(p, fv_const(p, 0), fv_sub(p, means.at[1], fv_mul(p, level, level)));
        level = fv_mul(p, level, fv_affine(p, fv_sqrt(p, variance), 2 * a->k / white, 1 - a->k));
    }
    pixel = fv_gray_pixel(
        pixel, fv_greater(p, luma, fv_affine(p, level, 1, TIE * white - a->offset / unit)));
    return fv_map(p, fv_result(x, pixel.shape), pixel);
}

const FvOpDef fv_op_adaptive = {
    .name = "adaptive",
    .summary = "Binarizes the luma by Sauvola's method or the local mean, which follow the light, "
               "as scans need",
    FV_PARAMS(Adaptive, params),
    FV_EXAMPLES("adaptive:radius=15", "adaptive:method=mean,offset=0.03"),
    .needs_white = true,
    .recolors = true,
    .gives = FV_GIVES_IMAGE,
    .run = run,
};
