/* Keeps what a color-managed viewer shows the same through the steps. Samples stay in their file's
 * space for as long as they can: what joins them is converted, and they themselves only where the
 * reply cannot state that space. */
#pragma once

#include "ops/pipeline/flow.h"
#include "ops/pipeline/steps.h"

/* Before a step: settles the space in which it works. */
void fv_choose_color_space(FvFlow *flow, const FvPipeline *pipeline, int index, const FvRun *run);

/* Brings the shown images and the colors among a step's bound arguments into that space. */
void fv_convert_arguments(FvFlow *flow, const FvStep *step, const FvRun *run, void *args);

/* Converts the result to sRGB where it must be, and leaves the space that the file is to state. */
void fv_deliver_colors(FvFlow *flow, FvDelivery delivery);

/* Leaves what a viewer shows of RGB with spare channels: the three colors, and any alpha. */
void fv_drop_spares(FvFlow *flow);
