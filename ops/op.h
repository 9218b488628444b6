/* An operation is one row of data and one function. Parsing, range checks, error texts, /v1/ops
 * and the generic tests all come from that row. */
#pragma once

#include "core/primitives.h"

typedef enum {
    FV_PARAM_REAL,    /* a double */
    FV_PARAM_INTEGER, /* an int */
    FV_PARAM_FLAG,    /* a bool */
    FV_PARAM_CHOICE,  /* an enum, by its index in `choices` */
    FV_PARAM_LIST,    /* of reals, written 1:2:3 */
    FV_PARAM_IMAGE,   /* names a part of the request */
} FvParamType;

typedef enum {
    FV_HAS_DEFAULT,
    FV_OPTIONAL, /* the operation decides what its absence means */
    FV_REQUIRED,
} FvPresence;

typedef struct {
    const char *name, *help;
    FvParamType type;
    FvPresence presence;
    size_t offset;              /* of its field in the operation's struct of arguments */
    double preset;              /* the default: a number, 0 or 1, or the index of a choice */
    double min, max;            /* of a number, or of each in a list */
    const char *const *choices; /* ends with NULL */
} FvParam;

typedef struct {
    const char *name, *summary;
    const FvParam *params;
    int param_count;
    size_t args_size;
    const char *const *examples; /* pipelines that run on any photo; ends with NULL */
    bool measures;               /* its findings are its point, so the reply defaults to JSON */

    /* One of the two. Consecutive steps that have `pointwise` share one pass over memory. */
    FvImage (*run)(FvExec *x, FvImage in, const void *args);
    FvPixel (*pointwise)(FvProgram *p, FvPixel in, const void *args);
} FvOpDef;

typedef struct {
    const char *name;
    const FvOpDef *const *ops; /* ends with NULL */
} FvFamily;

extern const FvFamily *const fv_families[]; /* ends with NULL */
