/* Color models from a file's numbers, and the last touches that every model gets. */
#pragma once

#include "codec/metadata/metadata.h"
#include "core/color_space.h"

/* A white point, then red, green and blue: x and y of each. */
typedef struct {
    double xy[4][2];
} FvChromaticities;

extern const FvChromaticities fv_srgb_chromaticities;

/* From linear RGB to XYZ under D50, which is how ICC profiles state primaries. */
FvMatrix3 fv_rgb_to_xyz(const FvChromaticities *chromaticities);
/* The reverse for sRGB, after another matrix. */
FvMatrix3 fv_then_to_srgb(const FvMatrix3 *to_xyz);

/* Whether Fovea knows these code points of ITU-T H.273. It ignores those that browsers do. */
bool fv_code_points_are_known(int primaries, int transfer);
bool fv_transfer_is_hdr(int transfer);

/* Each fills a zeroed model; false if it is of no use. The second is for one that has its curves,
 * its matrix and any grid. */
bool fv_model_from_codes(const FvColorCodes *codes, FvColorModel *model);
bool fv_model_finish(FvColorModel *model);
