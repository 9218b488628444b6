/* The inside of an FvPipeline, which the parser fills and the runner reads. */
#pragma once

#include "ops/pipeline.h"

enum { FV_MAX_PARAMS = 32 }; /* of one operation */

typedef struct {
    const FvOpDef *op;
    void *args;                 /* owns its lists; its images are empty until a run binds them */
    bool given[FV_MAX_PARAMS];  /* by the user, for each of op->params */
    int part_of[FV_MAX_PARAMS]; /* for each parameter of type image, an index into `parts` */
    double dpr;                 /* by which its lengths have been multiplied, or 0 */
} FvStep;

struct FvPipeline {
    /* The names of the request's parts that parameters of type image may use, each once. "image",
     * the request's image as it came, is one like any other. A run fails if it needs one that is
     * absent. */
    char **parts;
    int part_count;
    int length;
    FvStep steps[];
};

/* Whether the parameter is an image whose values go into the result, or are compared with it. */
static inline bool fv_lends_values(const FvParam *param)
{
    return param->type == FV_PARAM_IMAGE && (param->role == FV_OPERAND || param->role == FV_SHOWN);
}

static inline void *fv_field(void *args, const FvParam *param)
{
    return (char *)args + param->offset;
}
