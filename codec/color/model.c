#include "codec/color/model.h"

#include <math.h>

/* In cd/m2, from ITU-R BT.2408. */
#define REFERENCE_WHITE 203.0
#define USUAL_PEAK 1000.0
#define HIGHEST_PEAK 10000.0

#define PNG_UNIT 100000.0
#define LEVEL (1.0 / UINT8_MAX)

enum { LAST = FV_CURVE_ENTRIES - 1 };
enum { TRANSFER_240M = 7, TRANSFER_SRGB = 13, TRANSFER_PQ = 16, TRANSFER_CINEMA, TRANSFER_HLG };

/* clang-format off */
#define D65 {0.3127, 0.3290}
#define REC_709 {{D65, {0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}}}
#define SMPTE_C {{D65, {0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}}}
/* clang-format on */

const FvChromaticities fv_srgb_chromaticities = REC_709;

/* By their code points. */
static const FvChromaticities primaries_table[] = {
    [1] = REC_709,
    [4] = {{{0.310, 0.316}, {0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}}},
    [5] = {{D65, {0.64, 0.33}, {0.29, 0.60}, {0.15, 0.06}}},
    [6] = SMPTE_C,
    [7] = SMPTE_C,
    [8] = {{{0.310, 0.316}, {0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}}},
    [9] = {{D65, {0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}}},
    [10] = {{{1 / 3.0, 1 / 3.0}, {1, 0}, {0, 1}, {0, 0}}},
    [11] = {{{0.314, 0.351}, {0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}}},
    [12] = {{D65, {0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}}},
    [22] = {{D65, {0.63, 0.34}, {0.295, 0.605}, {0.155, 0.077}}},
};

/* The transfers that are a power. Video's are shown with that of BT.1886, not the camera's. */
static const double gammas[TRANSFER_HLG + 1] = {
    [1] = 2.4, [4] = 2.2, [5] = 2.8, [6] = 2.4, [8] = 1, [11] = 2.4, [14] = 2.4, [15] = 2.4};

bool fv_transfer_is_hdr(int transfer)
{
    return transfer == TRANSFER_PQ || transfer == TRANSFER_HLG;
}

bool fv_code_points_are_known(int primaries, int transfer)
{
    return primaries < FV_COUNT(primaries_table) && primaries_table[primaries].xy[0][1] > 0 &&
           transfer <= TRANSFER_HLG &&
           (gammas[transfer] > 0 || transfer == TRANSFER_240M || transfer == TRANSFER_SRGB ||
            transfer >= TRANSFER_PQ);
}

static FvMatrix3 scaled_columns(FvMatrix3 matrix, const double *factors)
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            matrix.at[row][column] *= factors[column];
    return matrix;
}

/* Bradford's chromatic adaptation. */
static FvMatrix3 adaptation_to_d50(const double *white)
{
    static const double d50[] = {0.9642, 1, 0.8249};
    static const FvMatrix3 to_cones = {
        {{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
    double own[3], gains[3];
    fv_matrix3_apply(&to_cones, white, own);
    fv_matrix3_apply(&to_cones, d50, gains);
    for (int c = 0; c < 3; c++)
        gains[c] /= own[c];
    FvMatrix3 back = scaled_columns(fv_matrix3_inverse(&to_cones), gains);
    return fv_matrix3_product(&back, &to_cones);
}

FvMatrix3 fv_rgb_to_xyz(const FvChromaticities *chromaticities)
{
    const double(*xy)[2] = chromaticities->xy;
    double white[] = {xy[0][0] / xy[0][1], 1, (1 - xy[0][0] - xy[0][1]) / xy[0][1]}, strengths[3];
    FvMatrix3 primaries;
    for (int c = 0; c < 3; c++) {
        primaries.at[0][c] = xy[c + 1][0];
        primaries.at[1][c] = xy[c + 1][1];
        primaries.at[2][c] = 1 - xy[c + 1][0] - xy[c + 1][1];
    }
    FvMatrix3 inverse = fv_matrix3_inverse(&primaries), adaptation = adaptation_to_d50(white);
    fv_matrix3_apply(&inverse, white, strengths);
    primaries = scaled_columns(primaries, strengths);
    return fv_matrix3_product(&adaptation, &primaries);
}

FvMatrix3 fv_then_to_srgb(const FvMatrix3 *to_xyz)
{
    FvMatrix3 srgb = fv_rgb_to_xyz(&fv_srgb_chromaticities), to_srgb = fv_matrix3_inverse(&srgb);
    return fv_matrix3_product(&to_srgb, to_xyz);
}

/* HLG's is the light of the scene, from 0 to 1. */
static double light_for(int transfer, double sample)
{
    switch (transfer) {
    case TRANSFER_240M:
        return sample < 0.0913 ? sample / 4 : pow((sample + 0.1115) / 1.1115, 1 / 0.45);
    case TRANSFER_PQ: {
        double root = pow(sample, 1 / 78.84375);
        double ratio = fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root);
        return HIGHEST_PEAK / REFERENCE_WHITE * pow(ratio, 16384.0 / 2610);
    }
    case TRANSFER_CINEMA:
        return fmin(52.37 / 48 * pow(sample, 2.6), 1);
    case TRANSFER_HLG:
        return sample <= 0.5 ? sample * sample / 3
                             : (exp((sample - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    default:
        return fv_srgb_to_light(sample);
    }
}

bool fv_model_from_codes(const FvColorCodes *codes, FvColorModel *model)
{
    int transfer = (int)codes->transfer;
    FvChromaticities chromaticities = primaries_table[transfer ? codes->primaries : 1];
    for (int i = 0; codes->chromaticities[1] && i < 8; i++)
        chromaticities.xy[i / 2][i % 2] = (int32_t)codes->chromaticities[i] / PNG_UNIT;
    FvMatrix3 to_xyz = fv_rgb_to_xyz(&chromaticities);
    model->to_srgb = fv_then_to_srgb(&to_xyz);

    double gamma = transfer ? gammas[transfer] : PNG_UNIT / codes->gamma;
    for (int i = 0; i <= LAST; i++) {
        double sample = (double)i / LAST;
        float light = (float)(gamma > 0 ? pow(sample, gamma) : light_for(transfer, sample));
        model->curves[0][i] = model->curves[1][i] = model->curves[2][i] = light;
    }
    if (fv_transfer_is_hdr(transfer)) {
        double peak = transfer == TRANSFER_PQ && codes->peak ? codes->peak : USUAL_PEAK;
        model->peak = FV_CLAMP(peak, REFERENCE_WHITE, HIGHEST_PEAK) / REFERENCE_WHITE;
    }
    bool is_usable = fv_model_finish(model);
    if (transfer == TRANSFER_HLG)
        model->curve = FV_CURVE_HLG;
    return is_usable;
}

/* Whether the curves show within `tolerance` of a power, or of sRGB's curve for a gamma of 0. */
static bool curves_follow(const FvColorModel *model, double gamma, double tolerance)
{
    for (int i = 0; i <= LAST; i += LAST / UINT8_MAX) {
        double sample = (double)i / LAST;
        double shown = gamma > 0 ? fv_srgb_from_light(pow(sample, gamma)) : sample;
        for (int c = 0; c < 3; c++)
            if (!(fabs(fv_srgb_from_light(model->curves[c][i]) - shown) < tolerance))
                return false;
    }
    return true;
}

/* By behavior, since profiles state one curve in many ways. The smallest of those that are meant
 * for sRGB have a few dozen entries, and are up to a level off. */
static void classify_curves(FvColorModel *model)
{
    model->gamma = -log2((double)model->curves[1][LAST / 2]);
    model->curve = FV_CURVE_SAMPLED;
    if (curves_follow(model, 0, LEVEL))
        model->curve = FV_CURVE_SRGB;
    else if (model->gamma > 0 && curves_follow(model, model->gamma, LEVEL / 10))
        model->curve = FV_CURVE_POWER;
    bool are_equal = true;
    for (int i = 0; i <= LAST; i++)
        for (int c = 1; c < 3; c++)
            are_equal &= model->curves[c][i] == model->curves[0][i];
    model->has_one_curve = are_equal || model->curve != FV_CURVE_SAMPLED;
}

static void invert_curve(const float *curve, float *inverse)
{
    for (int i = 0, below = 0; i <= LAST; i++) {
        double light = (double)i * i / LAST / LAST;
        while (below < LAST - 1 && curve[below + 1] < light)
            below++;
        double share = (light - curve[below]) / (curve[below + 1] - curve[below]);
        inverse[i] = (float)((below + fmin(fmax(share, 0), 1)) / LAST);
    }
}

/* A profile's rounded numbers would tint its grays. */
static void keep_white(FvMatrix3 *matrix)
{
    for (int row = 0; row < 3; row++) {
        double *weights = matrix->at[row], sum = weights[0] + weights[1] + weights[2];
        for (int c = 0; c < 3 && fabs(sum - 1) < 0.005; c++)
            weights[c] /= sum;
    }
}

bool fv_model_finish(FvColorModel *model)
{
    keep_white(&model->to_srgb);
    classify_curves(model);
    if (model->has_grid)
        model->curve = FV_CURVE_SAMPLED; /* the grid's nodes lie by the samples, exactly */
    FvMatrix3 inverse = fv_matrix3_inverse(&model->to_srgb);
    double sum = 0;
    for (int c = 0; c < 3; c++) {
        invert_curve(model->curves[c], model->inverses[c]);
        sum += fabs(inverse.at[c][0]) + fabs(inverse.at[c][1]) + fabs(inverse.at[c][2]);
    }
    return sum < 1e3; /* and so not NaN */
}
