/* Which way the samples of a signal run. NumPy and sound files keep them down the columns of an
 * (N, C) array, and an image has them along its rows. */
#pragma once

#include "ops/op.h"

extern const char *const fv_axis_names[];

/* The row for an int member `axis`, which gets FV_ALONG_X or FV_ALONG_Y. */
#define FV_AXIS(Args)                                                                          \
    FV_OPTIONAL_CHOICE(Args, axis, fv_axis_names,                                              \
                       "Along each row, or down each column. Without it, y for an array that " \
                       "is a column or a few long ones, and else x")

/* Whether `in`, the present step's input, is an array whose columns are signals. */
bool fv_has_columns(FvExec *x, FvImage in);

/* Whether a step with this `axis`, which may be absent, runs down the columns of `in`. */
bool fv_runs_down(FvExec *x, FvImage in, int axis);

/* An array of columns as one signal with a channel for each, and anything else as it is. */
FvImage fv_as_signal(FvExec *x, FvImage in);

/* Runs a step that is written to work along x, along `axis`, which may be absent. */
FvImage fv_along_axis(FvExec *x, FvImage in, int axis, const void *args,
                      FvImage (*along_x)(FvExec *x, FvImage in, const void *args));
