/* What colors an image's samples stand for. codec/color makes a space from what a file declares,
 * and ops/common/color_transform.h converts between spaces. */
#pragma once

#include "core/delivery.h"
#include "core/error.h"

typedef struct {
    double at[3][3];
} FvMatrix3;

FvMatrix3 fv_matrix3_product(const FvMatrix3 *left, const FvMatrix3 *right);
FvMatrix3 fv_matrix3_inverse(const FvMatrix3 *matrix); /* not finite if there is none */
void fv_matrix3_apply(const FvMatrix3 *matrix, const double *from, double *to);
/* Near enough that only the rounding of a profile's numbers is left. */
bool fv_matrix3_is_identity(const FvMatrix3 *matrix);

enum {
    FV_CURVE_ENTRIES = 4 * UINT8_MAX + 1, /* each 8-bit level has its own */
    FV_GRID_SIDE = 33,
    FV_GRID_NODES = FV_GRID_SIDE * FV_GRID_SIDE * FV_GRID_SIDE,
};

typedef enum { FV_CURVE_SRGB, FV_CURVE_POWER, FV_CURVE_SAMPLED, FV_CURVE_HLG } FvCurveKind;

/* The way from samples to linear sRGB: curves, a grid or tone mapping if there is one, and a
 * matrix. A gray sample stands for all three colors. It holds no pointers, and any values in it are
 * safe to use. */
typedef struct {
    FvCurveKind curve;
    int has_one_curve, has_grid, is_unusable;
    double gamma; /* of FV_CURVE_POWER */
    double peak;  /* of HDR, where reference white is 1; else 0 */
    FvMatrix3 to_srgb;

    float curves[3][FV_CURVE_ENTRIES];   /* the light for each sample, of every kind of curve */
    float inverses[3][FV_CURVE_ENTRIES]; /* the sample for each square root of light */
    float grid[3][FV_GRID_NODES];        /* square roots of light; blue varies fastest */
} FvColorModel;

/* A model without a grid ends before it. */
static inline size_t fv_color_model_size(const FvColorModel *model)
{
    return model->has_grid ? sizeof *model : offsetof(FvColorModel, grid);
}

/* Whether colors can be brought into it. In all these, NULL is sRGB's model. */
static inline bool fv_color_model_is_invertible(const FvColorModel *model)
{
    return !model || (!model->has_grid && model->peak == 0);
}

/* Converts an sRGB color in place, for an invertible model. */
void fv_color_from_srgb(const FvColorModel *model, double rgb[3]);

double fv_srgb_to_light(double sample);
double fv_srgb_from_light(double light);

struct FvColorSpace {
    FvColorTags tags;                  /* the ways in which a file can state it as the input did */
    bool has_codes;                    /* it was stated in numbers, not by a profile */
    size_t profile_bytes, pixel_count; /* of the file; the first may be 0 */
    bool is_srgb_by_id; /* one of the ICC's sRGB profiles with tables, which differ a little */
    bool is_unusable;   /* known once the model has been read */
    const FvColorModel *(*read_model)(const FvColorSpace *space, FvError *error);
};

/* NULL for a space that behaves as sRGB, or whose profile is unusable. The first call reads the
 * profile, so a job that converts nothing should make none. */
static inline const FvColorModel *fv_color_model(const FvColorSpace *space, FvError *error)
{
    return space ? space->read_model(space, error) : NULL;
}
