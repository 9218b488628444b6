/* How the runner gives a volume to a step, as the step's row says. */
#pragma once

#include "ops/op.h"

/* Refuses a volume for a step that takes none. */
bool fv_admit_volume(FvExec *x, const FvOpDef *op, FvImage in);

/* Refuses a parameter's image whose planes do not go with the input's. One plane serves for all.
 * A volume's kernel may have any number, of the same voxel size. */
bool fv_check_planes(FvExec *x, const FvOpDef *op, const FvParam *param, FvImage in,
                     const FvDescribedImage *given);

/* Calls the step's `run`: once, or for each plane. */
FvImage fv_run_on_planes(FvExec *x, const FvOpDef *op, FvImage in, const void *args);
