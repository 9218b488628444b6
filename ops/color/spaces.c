#include "ops/color/spaces.h"

#include "ops/common/pixel.h"

#include <string.h>

const char *const fv_space_names[] = {"rgb", "hsv", "ycbcr", "lab", "xyz", NULL};

static const FvColorMatrix linear_to_xyz = {{
    {0.412453, 0.357580, 0.180423, 0},
    {0.212671, 0.715160, 0.072169, 0},
    {0.019334, 0.119193, 0.950227, 0},
}};
static const FvColorMatrix rgb_to_ycbcr = {{
    {65.481, 128.553, 24.966, 16},
    {-37.797, -74.203, 112.0, 128},
    {112.0, -93.786, -18.214, 128},
}};
/* From the cube roots of X, Y and Z over those of white. */
static const FvColorMatrix roots_to_lab = {{
    {0, 116, 0, -16},
    {500, -500, 0, 0},
    {0, 200, -200, 0},
}};
static const double white[] = {0.95047, 1, 1.08883};

FvPixel fv_apply_matrix(FvProgram *p, FvPixel pixel, const FvColorMatrix *matrix)
{
    FvPixel mixed = pixel;
    for (int row = 0; row < 3; row++) {
        const double *weights = matrix->rows[row];
        mixed.at[row] = fv_const(p, weights[3]);
        for (int c = 0; c < 3; c++)
            if (weights[c] != 0)
                mixed.at[row] = fv_mul_add(p, pixel.at[c], fv_const(p, weights[c]), mixed.at[row]);
    }
    return mixed;
}

static FvPixel undo_matrix(FvProgram *p, FvPixel pixel, const FvColorMatrix *m)
{
    FvMatrix3 weights;
    for (int row = 0; row < 3; row++)
        memcpy(weights.at[row], m->rows[row], sizeof weights.at[row]);
    weights = fv_matrix3_inverse(&weights);
    FvColorMatrix inverse = {0};
    for (int row = 0; row < 3; row++) {
        for (int c = 0; c < 3; c++) {
            inverse.rows[row][c] = weights.at[row][c];
            inverse.rows[row][3] -= weights.at[row][c] * m->rows[c][3];
        }
    }
    return fv_apply_matrix(p, pixel, &inverse);
}

static FvPixel xyz_to_lab(FvProgram *p, FvPixel pixel)
{
    for (int c = 0; c < 3; c++) {
        FvValue t = fv_scale(p, pixel.at[c], 1 / white[c]);
        pixel.at[c] = fv_above(p, t, 0.008856, fv_pow(p, t, fv_const(p, 1.0 / 3)),
                               fv_affine(p, t, 7.787, 16.0 / 116));
    }
    return fv_apply_matrix(p, pixel, &roots_to_lab);
}

static FvPixel lab_to_xyz(FvProgram *p, FvPixel pixel)
{
    pixel = undo_matrix(p, pixel, &roots_to_lab);
    for (int c = 0; c < 3; c++) {
        FvValue root = pixel.at[c], cube = fv_mul(p, fv_mul(p, root, root), root);
        FvValue line = fv_affine(p, root, 1 / 7.787, -16.0 / 116 / 7.787);
        pixel.at[c] = fv_scale(p, fv_above(p, root, 6.0 / 29, cube, line), white[c]);
    }
    return pixel;
}

static FvPixel rgb_to_hsv(FvProgram *p, FvPixel pixel)
{
    const FvValue *rgb = pixel.at;
    FvValue zero = fv_const(p, 0), top = fv_max(p, fv_max(p, rgb[0], rgb[1]), rgb[2]);
    FvValue chroma = fv_sub(p, top, fv_min(p, fv_min(p, rgb[0], rgb[1]), rgb[2]));
    FvValue lean = zero, primary = zero; /* of the strongest color */
    for (int c = 0; c < 3; c++) {
        FvValue is_weaker = fv_sub(p, top, rgb[c]);
        lean = fv_select(p, is_weaker, lean, fv_sub(p, rgb[(c + 1) % 3], rgb[(c + 2) % 3]));
        primary = fv_select(p, is_weaker, primary, fv_const(p, c / 3.0));
    }
    FvValue hue = fv_mul_add(p, fv_div(p, lean, chroma), fv_const(p, 1.0 / 6), primary);
    pixel.at[0] = fv_select(p, chroma, fv_fraction(p, hue), zero);
    pixel.at[1] = fv_select(p, top, fv_div(p, chroma, top), zero);
    pixel.at[2] = top;
    return pixel;
}

static FvPixel hsv_to_rgb(FvProgram *p, FvPixel pixel)
{
    FvValue hue = pixel.at[0], top = pixel.at[2], chroma = fv_mul(p, pixel.at[1], top);
    for (int c = 0; c < 3; c++) {
        /* A color is full within a sixth of a turn of its own hue, and gone beyond a third. */
        FvValue turn = fv_affine(p, fv_fraction(p, fv_affine(p, hue, 1, 0.5 - c / 3.0)), 6, -3);
        FvValue lack = fv_clamp(p, fv_affine(p, fv_abs(p, turn), 1, -1), 0, 1);
        pixel.at[c] = fv_sub(p, top, fv_mul(p, chroma, lack));
    }
    return pixel;
}

FvPixel fv_from_rgb(FvProgram *p, FvPixel pixel, const FvColorModel *rgb_model, FvSpace space)
{
    if (space == FV_SPACE_RGB)
        return pixel;
    if (space == FV_SPACE_HSV)
        return rgb_to_hsv(p, pixel);
    if (space == FV_SPACE_YCBCR)
        return fv_apply_matrix(p, pixel, &rgb_to_ycbcr);
    FvPixel xyz = fv_apply_matrix(p, fv_to_light(p, pixel, rgb_model), &linear_to_xyz);
    return space == FV_SPACE_LAB ? xyz_to_lab(p, xyz) : xyz;
}

FvPixel fv_to_rgb(FvProgram *p, FvPixel pixel, const FvColorModel *rgb_model, FvSpace space)
{
    if (space == FV_SPACE_RGB)
        return pixel;
    if (space == FV_SPACE_HSV)
        return hsv_to_rgb(p, pixel);
    if (space == FV_SPACE_YCBCR)
        return undo_matrix(p, pixel, &rgb_to_ycbcr);
    FvPixel xyz = space == FV_SPACE_LAB ? lab_to_xyz(p, pixel) : pixel;
    return fv_from_light(p, undo_matrix(p, xyz, &linear_to_xyz), rgb_model);
}
