#include "ops/common/color_transform.h"

#include "backend/primitives.h"
#include "ops/common/pixel.h"

#include <string.h>

#define SRGB_KNEE 0.04045
#define SRGB_KNEE_LIGHT 0.0031308

static const FvMatrix3 identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static const FvMatrix3 *matrix_of(const FvColorModel *model)
{
    return model ? &model->to_srgb : &identity;
}

static FvCurveKind curve_of(const FvColorModel *model)
{
    return model ? model->curve : FV_CURVE_SRGB;
}

static FvImage upload_table(FvProgram *p, const float *entries, int length)
{
    FvImage table = fv_planar(fv_shape(length, 1, 3, FV_F32), (void *)entries);
    return fv_upload(fv_program_exec(p), table);
}

/* Along straight lines between entries that are spread evenly over 0..1. */
static FvValue through_curve(FvProgram *p, FvImage curves, int color, FvValue value)
{
    FvValue at = fv_scale(p, fv_clamp(p, value, 0, 1), curves.width - 1);
    FvValue next = fv_fetch(p, curves, color, fv_affine(p, fv_floor(p, at), 1, 1));
    return fv_lerp(p, fv_fetch(p, curves, color, at), next, fv_fraction(p, at));
}

static FvValue at_least(FvProgram *p, FvValue value, double least)
{
    return fv_max(p, fv_const(p, least), value); /* NaN stays */
}

/* Of a positive value. It is quicker than fv_pow, which must round exactly. */
static FvValue power(FvProgram *p, FvValue value, double exponent)
{
    return fv_exp(p, fv_scale(p, fv_log(p, value), exponent));
}

static FvValue decode_srgb(FvProgram *p, FvValue sample)
{
    FvValue base = fv_affine(p, at_least(p, sample, SRGB_KNEE), 1 / 1.055, 0.055 / 1.055);
    return fv_above(p, sample, SRGB_KNEE, power(p, base, 2.4), fv_scale(p, sample, 1 / 12.92));
}

static FvValue encode_srgb(FvProgram *p, FvValue light)
{
    FvValue root = power(p, at_least(p, light, SRGB_KNEE_LIGHT), 1 / 2.4);
    return fv_above(p, light, SRGB_KNEE_LIGHT, fv_affine(p, root, 1.055, -0.055),
                    fv_scale(p, light, 12.92));
}

/* For light up to 1: a minimax polynomial in its square root, within 0.04 of an 8-bit level. */
static FvValue encode_srgb_roughly(FvProgram *p, FvValue light)
{
    static const double coefficients[] = {-0.9477789, 3.4190902, -5.0037474, 3.8988421,
                                          -1.8996141, 1.5752924, -0.0422331};
    FvValue root = fv_sqrt(p, at_least(p, light, SRGB_KNEE_LIGHT));
    FvValue sum = fv_const(p, coefficients[0]);
    for (int i = 1; i < FV_COUNT(coefficients); i++)
        sum = fv_mul_add(p, sum, root, fv_const(p, coefficients[i]));
    return fv_above(p, light, SRGB_KNEE_LIGHT, sum, fv_scale(p, light, 12.92));
}

static FvPixel apply_curves(FvProgram *p, FvPixel pixel, const FvColorModel *model, bool encodes)
{
    FvCurveKind kind = curve_of(model);
    FvImage table = {0};
    if (kind != FV_CURVE_SRGB && kind != FV_CURVE_POWER)
        table = upload_table(p, encodes ? model->inverses[0] : model->curves[0], FV_CURVE_ENTRIES);
    for (int c = 0; c < fv_color_count(pixel.shape); c++) {
        FvValue *value = &pixel.at[c];
        if (kind == FV_CURVE_SRGB) {
            *value = encodes ? encode_srgb(p, *value) : decode_srgb(p, *value);
        } else if (kind == FV_CURVE_POWER) {
            double gamma = encodes ? 1 / model->gamma : model->gamma;
            *value = fv_pow(p, at_least(p, *value, 0), fv_const(p, gamma));
        } else {
            FvValue at = encodes ? fv_sqrt(p, at_least(p, *value, 0)) : *value;
            *value = through_curve(p, table, model->has_one_curve ? 0 : c, at);
        }
    }
    return pixel;
}

/* Tetrahedral interpolation: from the cell's first corner to its last, along the axis of the
 * greatest share first. */
static FvPixel through_grid(FvProgram *p, FvPixel pixel, const FvColorModel *model)
{
    enum { RED = FV_GRID_SIDE * FV_GRID_SIDE, GREEN = FV_GRID_SIDE, ALL = RED + GREEN + 1 };
    static const int strides[] = {RED, GREEN, 1};
    FvValue first = fv_const(p, 0), share[3];
    for (int c = 0; c < 3; c++) {
        FvValue at = fv_scale(p, pixel.at[c], FV_GRID_SIDE - 1);
        FvValue cell = fv_min(p, fv_floor(p, at), fv_const(p, FV_GRID_SIDE - 2));
        share[c] = fv_sub(p, at, cell);
        first = fv_mul_add(p, cell, fv_const(p, strides[c]), first);
    }
    FvValue more = fv_max(p, share[0], share[1]), less = fv_min(p, share[0], share[1]);
    FvValue red_leads = fv_greater(p, share[0], share[1]);
    FvValue first_step = fv_select(p, fv_greater(p, share[2], more), fv_const(p, 1),
                                   fv_affine(p, red_leads, RED - GREEN, GREEN));
    FvValue two_steps = fv_select(p, fv_greater(p, less, share[2]), fv_const(p, ALL - 1),
                                  fv_affine(p, red_leads, RED - GREEN, GREEN + 1));
    const FvValue corners[] = {first, fv_add(p, first, first_step), fv_add(p, first, two_steps),
                               fv_affine(p, first, 1, ALL)};
    FvValue most = fv_max(p, more, share[2]), least = fv_min(p, less, share[2]);
    FvValue middle = fv_max(p, less, fv_min(p, more, share[2]));
    const FvValue weights[] = {fv_affine(p, most, -1, 1), fv_sub(p, most, middle),
                               fv_sub(p, middle, least), least};

    FvImage grid = upload_table(p, model->grid[0], FV_GRID_NODES);
    for (int c = 0; c < 3; c++) {
        FvValue root = fv_const(p, 0);
        for (int k = 0; k < FV_COUNT(corners); k++)
            root = fv_mul_add(p, fv_fetch(p, grid, c, corners[k]), weights[k], root);
        pixel.at[c] = fv_mul(p, root, fv_abs(p, root));
    }
    return pixel;
}

/* From the light of the scene to that of a display, as ITU-R BT.2100 has it for 1,000 cd/m2. */
static FvValue hlg_gain(FvProgram *p, const FvValue *rgb, double peak)
{
    FvValue luminance = fv_mul_add(p, rgb[0], fv_const(p, 0.2627), fv_scale(p, rgb[1], 0.678));
    luminance = fv_mul_add(p, rgb[2], fv_const(p, 0.0593), luminance);
    return fv_scale(p, fv_pow(p, luminance, fv_const(p, 0.2)), peak);
}

/* As Chromium shows HDR on an ordinary display. Up to reference white, light is only dimmed, by at
 * most half. From there a quadratic Bezier curve takes the strongest color to 1 at the peak. */
static FvValue tone_mapping_gain(FvProgram *p, const FvValue *rgb, double peak)
{
    double white = 1 - 0.5 * fmin(log(peak) / log(1000.0 / 203), 1);
    double bend_x = 0.35 + 0.65 / white, bend_y = bend_x * white;
    double a = 1 - 2 * bend_x + peak, b = 2 * (bend_x - 1);
    FvValue top = at_least(p, fv_max(p, fv_max(p, rgb[0], rgb[1]), rgb[2]), 1);
    FvValue excess = fv_min(p, fv_affine(p, top, 1, -1), fv_const(p, peak - 1));
    FvValue root = fv_sqrt(p, fv_affine(p, excess, 4 * a, b * b));
    FvValue t = fv_div(p, excess, at_least(p, fv_affine(p, root, 0.5, b / 2), 1e-9));
    FvValue slope = fv_affine(p, t, white - 2 * bend_y + 1, 2 * (bend_y - white));
    return fv_div(p, fv_mul_add(p, slope, t, fv_const(p, white)), top);
}

static FvPixel amplified(FvProgram *p, FvPixel pixel, FvValue gain)
{
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = fv_mul(p, pixel.at[c], gain);
    return pixel;
}

FvPixel fv_mix_colors(FvProgram *p, FvPixel pixel, const FvMatrix3 *matrix)
{
    if (fv_color_count(pixel.shape) != 3 || fv_matrix3_is_identity(matrix))
        return pixel;
    /* Taken from green, so that a gray stays exact. */
    FvValue green = pixel.at[1];
    FvValue redder = fv_sub(p, pixel.at[0], green), bluer = fv_sub(p, pixel.at[2], green);
    for (int row = 0; row < 3; row++) {
        const double *weights = matrix->at[row];
        FvValue sum = fv_scale(p, green, weights[0] + weights[1] + weights[2]);
        sum = fv_mul_add(p, redder, fv_const(p, weights[0]), sum);
        pixel.at[row] = fv_mul_add(p, bluer, fv_const(p, weights[2]), sum);
    }
    return pixel;
}

/* The light in the model's own primaries. */
static FvPixel decode(FvProgram *p, FvPixel pixel, const FvColorModel *model)
{
    if (fv_color_model_is_invertible(model) && (!model || model->has_one_curve))
        return apply_curves(p, pixel, model, false);
    FvPixel rgb = apply_curves(p, fv_widen(p, pixel, fv_shape(1, 1, 3, FV_F32)), model, false);
    if (model->has_grid)
        rgb = through_grid(p, rgb, model);
    if (model->curve == FV_CURVE_HLG)
        rgb = amplified(p, rgb, hlg_gain(p, rgb.at, model->peak));
    if (model->peak > 0)
        rgb = amplified(p, rgb, tone_mapping_gain(p, rgb.at, model->peak));
    return fv_color_count(pixel.shape) == 1 ? fv_gray_pixel(pixel, fv_luma(p, rgb)) : rgb;
}

static const FvColorModel *applicable(const FvColorModel *model, FvPixel pixel)
{
    int colors = fv_color_count(pixel.shape);
    return colors == 1 || colors == 3 ? model : NULL;
}

FvPixel fv_to_light(FvProgram *p, FvPixel pixel, const FvColorModel *from)
{
    from = applicable(from, pixel);
    return fv_mix_colors(p, decode(p, pixel, from), matrix_of(from));
}

FvPixel fv_from_light(FvProgram *p, FvPixel pixel, const FvColorModel *to)
{
    to = applicable(to, pixel);
    FvMatrix3 from_srgb = fv_matrix3_inverse(matrix_of(to));
    return apply_curves(p, fv_mix_colors(p, pixel, &from_srgb), to, true);
}

static FvMatrix3 matrix_between(const FvColorModel *from, const FvColorModel *to)
{
    FvMatrix3 from_srgb = fv_matrix3_inverse(matrix_of(to));
    return fv_matrix3_product(&from_srgb, matrix_of(from));
}

bool fv_color_models_agree(const FvColorModel *a, const FvColorModel *b, int colors)
{
    if (colors != 1 && colors != 3)
        return true;
    if (a && b && a->has_grid == b->has_grid && !memcmp(a, b, fv_color_model_size(a)))
        return true;
    FvCurveKind curve = curve_of(a);
    if (!fv_color_model_is_invertible(a) || !fv_color_model_is_invertible(b) ||
        curve != curve_of(b))
        return false;
    FvMatrix3 between = matrix_between(a, b);
    return (curve == FV_CURVE_SRGB ||
            (curve == FV_CURVE_POWER && fabs(a->gamma - b->gamma) < 2e-3)) &&
           (colors == 1 || fv_matrix3_is_identity(&between));
}

FvPixel fv_transform_colors(FvProgram *p, FvPixel pixel, const FvColorModel *from,
                            const FvColorModel *to, FvTransformTarget target)
{
    double white = fv_white(&fv_program_exec(p)->description);
    bool is_rough = target == FV_TO_BYTES && curve_of(to) == FV_CURVE_SRGB;
    FvMatrix3 between = matrix_between(from, to);
    pixel = decode(p, amplified(p, pixel, fv_const(p, 1 / white)), from);
    pixel = fv_mix_colors(p, pixel, &between);
    for (int c = 0; c < fv_color_count(pixel.shape); c++) {
        FvValue light = pixel.at[c];
        pixel.at[c] = target == FV_TO_UNBOUNDED ? at_least(p, light, 0) : fv_clamp(p, light, 0, 1);
        if (is_rough)
            pixel.at[c] = encode_srgb_roughly(p, pixel.at[c]);
    }
    return amplified(p, is_rough ? pixel : apply_curves(p, pixel, to, true), fv_const(p, white));
}
