#include "codec/color/icc.h"

#include "codec/color/model.h"

#include <lcms2.h>
#include <math.h>
#include <string.h>

enum { LAST = FV_CURVE_ENTRIES - 1, DATE_AT = 24, DATE_BYTES = 12 };
enum { CICP_TAG = 0x63696370, CICP_AT = 8, CICP_BYTES = 12 };

static const cmsTagSignature colorant_tags[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                                cmsSigBlueColorantTag};
static const cmsTagSignature curve_tags[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};

/* ProPhoto's. Real colors are positive in them, so their square roots are smooth. */
static const FvChromaticities wide = {
    {{0.3457, 0.3585}, {0.7347, 0.2653}, {0.1596, 0.8404}, {0.0366, 0.0001}}};

static bool write_text(cmsHPROFILE profile, cmsTagSignature tag, const char *text)
{
    cmsMLU *localized = cmsMLUalloc(NULL, 1);
    bool done = localized && cmsMLUsetASCII(localized, "en", "US", text) &&
                cmsWriteTag(profile, tag, localized);
    cmsMLUfree(localized);
    return done;
}

/* Gray without a matrix. Frees the curve. */
static cmsHPROFILE create_profile(const FvMatrix3 *to_xyz, cmsToneCurve *curve)
{
    if (!curve)
        return NULL;
    cmsHPROFILE profile =
        to_xyz ? cmsCreateRGBProfile(NULL, NULL, (cmsToneCurve *[]){curve, curve, curve})
               : cmsCreateGrayProfile(NULL, curve);
    cmsFreeToneCurve(curve);
    bool done = profile && cmsWriteTag(profile, cmsSigMediaWhitePointTag, cmsD50_XYZ());
    for (int c = 0; done && to_xyz && c < 3; c++)
        done = cmsWriteTag(profile, colorant_tags[c],
                           &(cmsCIEXYZ){to_xyz->at[0][c], to_xyz->at[1][c], to_xyz->at[2][c]});
    if (profile && !done)
        cmsCloseProfile(profile);
    return done ? profile : NULL;
}

/* An HDR image's profile is for viewers that do not know this tag. */
static bool read_hdr_codes(cmsHPROFILE profile, FvColorCodes *codes)
{
    uint8_t tag[CICP_BYTES] = {0};
    cmsReadRawTag(profile, (cmsTagSignature)CICP_TAG, tag, sizeof tag);
    *codes = (FvColorCodes){.primaries = tag[CICP_AT], .transfer = tag[CICP_AT + 1]};
    return fv_code_points_are_known(tag[CICP_AT], tag[CICP_AT + 1]) &&
           fv_transfer_is_hdr(tag[CICP_AT + 1]);
}

static bool read_matrix_and_curves(cmsHPROFILE profile, FvColorModel *model)
{
    FvMatrix3 to_xyz;
    for (int c = 0; c < 3; c++) {
        const cmsCIEXYZ *colorant = cmsReadTag(profile, colorant_tags[c]);
        const cmsToneCurve *curve = cmsReadTag(profile, curve_tags[c]);
        if (!colorant || !curve)
            return false;
        to_xyz.at[0][c] = colorant->X;
        to_xyz.at[1][c] = colorant->Y;
        to_xyz.at[2][c] = colorant->Z;
        for (int i = 0; i <= LAST; i++)
            model->curves[c][i] = cmsEvalToneCurveFloat(curve, (float)i / LAST);
    }
    model->to_srgb = fv_then_to_srgb(&to_xyz);
    return true;
}

static void sample_grays(cmsHTRANSFORM transform, float *curve)
{
    for (int i = 0; i <= LAST; i++) {
        float sample = (float)i / LAST, light[3];
        cmsDoTransform(transform, (float[]){sample, sample, sample}, light, 1);
        curve[i] = light[1];
    }
}

/* Turns the light of the grays into a rising curve from 0 to 1 that spaces the grid's nodes about
 * evenly to the eye, however the device counts. Gives the sample at each node. */
static void space_nodes(float *curve, float *nodes)
{
    float root = 0, top = sqrtf(fmaxf(curve[LAST], 1e-6f)), bottom = sqrtf(fmaxf(curve[0], 0));
    for (int i = 0; i <= LAST; i++) {
        root = fminf(fmaxf(root, (sqrtf(fmaxf(curve[i], 0)) - bottom) / (top - bottom)), 1);
        curve[i] = i == LAST ? 1 : 0.75f * root + 0.25f * (float)i / LAST;
    }
    for (int node = 0, i = 0; node < FV_GRID_SIDE; node++) {
        float wanted = (float)node / (FV_GRID_SIDE - 1);
        while (i < LAST - 1 && curve[i + 1] < wanted)
            i++;
        nodes[node] = ((float)i + (wanted - curve[i]) / (curve[i + 1] - curve[i])) / LAST;
    }
}

static void sample_grid(cmsHTRANSFORM transform, FvColorModel *model)
{
    float nodes[FV_GRID_SIDE];
    space_nodes(model->curves[0], nodes);
    for (int i = 0; i < FV_GRID_NODES; i++) {
        float rgb[] = {nodes[i / FV_GRID_SIDE / FV_GRID_SIDE],
                       nodes[i / FV_GRID_SIDE % FV_GRID_SIDE], nodes[i % FV_GRID_SIDE]};
        float light[3];
        cmsDoTransform(transform, rgb, light, 1);
        for (int c = 0; c < 3; c++)
            model->grid[c][i] = copysignf(sqrtf(fabsf(light[c])), light[c]);
    }
}

/* For any profile: asks lcms2 what its colors come to, with the perceptual intent as viewers do. */
static bool read_by_sampling(cmsHPROFILE profile, FvColorModel *model)
{
    model->has_grid = cmsGetColorSpace(profile) != cmsSigGrayData;
    FvMatrix3 to_xyz = fv_rgb_to_xyz(model->has_grid ? &wide : &fv_srgb_chromaticities);
    cmsHPROFILE linear = create_profile(&to_xyz, cmsBuildGamma(NULL, 1));
    if (!linear)
        return false;
    cmsHTRANSFORM transform =
        cmsCreateTransform(profile, model->has_grid ? TYPE_RGB_FLT : TYPE_GRAY_FLT, linear,
                           TYPE_RGB_FLT, INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);
    cmsCloseProfile(linear);
    if (!transform)
        return false;
    sample_grays(transform, model->curves[0]);
    if (model->has_grid)
        sample_grid(transform, model);
    cmsDeleteTransform(transform);
    for (int c = 1; c < 3; c++)
        memcpy(model->curves[c], model->curves[0], sizeof model->curves[0]);
    model->to_srgb = fv_then_to_srgb(&to_xyz);
    return true;
}

static bool read_model(cmsHPROFILE profile, FvColorModel *model)
{
    FvColorCodes codes;
    if (read_hdr_codes(profile, &codes))
        return fv_model_from_codes(&codes, model);
    bool has_matrix = cmsGetColorSpace(profile) == cmsSigRgbData &&
                      !cmsIsCLUT(profile, INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT);
    return (has_matrix ? read_matrix_and_curves : read_by_sampling)(profile, model) &&
           fv_model_finish(model);
}

bool fv_icc_read(FvBytes profile, FvColorModel *model)
{
    cmsHPROFILE opened = cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size);
    if (!opened)
        return false;
    bool is_usable = read_model(opened, model);
    cmsCloseProfile(opened);
    return is_usable;
}

static cmsToneCurve *create_curve(const FvColorModel *model)
{
    static const double srgb[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    if (model->curve == FV_CURVE_SRGB)
        return cmsBuildParametricToneCurve(NULL, 4, srgb);
    if (model->curve == FV_CURVE_POWER)
        return cmsBuildGamma(NULL, model->gamma);
    uint16_t entries[FV_CURVE_ENTRIES];
    for (int i = 0; i <= LAST; i++)
        entries[i] = (uint16_t)lrintf(fminf(fmaxf(model->curves[0][i], 0), 1) * UINT16_MAX);
    return cmsBuildTabulatedToneCurve16(NULL, FV_CURVE_ENTRIES, entries);
}

bool fv_icc_write(const FvColorModel *model, int colors, FvBuffer *profile, FvError *error)
{
    FvMatrix3 srgb = fv_rgb_to_xyz(&fv_srgb_chromaticities);
    FvMatrix3 to_xyz = fv_matrix3_product(&srgb, &model->to_srgb);
    cmsHPROFILE made = create_profile(colors == 3 ? &to_xyz : NULL, create_curve(model));
    cmsUInt32Number size = 0;
    bool done = made && write_text(made, cmsSigProfileDescriptionTag, "As the original file") &&
                cmsSaveProfileToMem(made, NULL, &size) && fv_buffer_reserve(profile, size, error) &&
                cmsSaveProfileToMem(made, profile->data, &size);
    if (made)
        cmsCloseProfile(made);
    if (!done)
        return fv_out_of_memory(error);
    /* The same request gives the same bytes, so the date of making is 1 January 2000. */
    static const uint8_t date[DATE_BYTES] = {2000 >> 8, 2000 & 255, 0, 1, 0, 1};
    memcpy(profile->data + DATE_AT, date, sizeof date);
    profile->size = size;
    return true;
}
