/* The keys of a query that are not a step's. A JSON pipeline takes them too. */
#pragma once

#include "server/request/job_spec.h"

typedef enum {
    FV_OPTION_FORMAT,
    FV_OPTION_DEPTH,
    FV_OPTION_QUALITY,
    FV_OPTION_COMPRESSION,
    FV_OPTION_ICC,
    FV_OPTION_METADATA,
    FV_OPTION_MAX_BYTES,
    FV_OPTION_VALUES,
    FV_OPTION_LAYOUT,
    FV_OPTION_DTYPE,
    FV_OPTION_PAGE, /* those before it can differ from one output to the next */
    FV_OPTION_DPR,
    FV_OPTION_SAMPLES,
    FV_OPTION_HAS_ALPHA,
    FV_OPTION_HEADER,
    FV_OPTION_COLUMN,
    FV_OPTION_DECIMAL,
    FV_OPTION_RATE,
    FV_OPTION_AXES,
    FV_OPTION_VOXEL,
    FV_OPTION_SERIES,
    FV_OPTION_BUNDLE,
    FV_OPTION_PROFILE,
    FV_OPTION_COUNT,
} FvOption;

extern const char *const fv_option_names[]; /* ends with NULL */

/* Which one a query's key is, or -1. `values` with numbers is a step's, such as convolve's. */
int fv_find_option(FvArgument argument);

/* Sets one, in `options` or in the spec. */
bool fv_option_parse(FvJobSpec *spec, FvOutputOptions *options, FvOption option, const char *text,
                     FvError *error);
