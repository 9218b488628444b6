/* What steps measured, kept as plain numbers for whoever writes the reply. */
#pragma once

#include "core/pool.h"

FV_BEGIN_C

typedef enum { FV_FOUND_REAL, FV_FOUND_INTEGER, FV_FOUND_FLAG, FV_FOUND_TEXT } FvFindingType;

typedef enum {
    FV_FOUND_SCALAR,
    FV_FOUND_LIST,  /* of `columns` values */
    FV_FOUND_TABLE, /* `rows` such lists */
} FvFindingForm;

typedef struct {
    int step;         /* which step found it, from 0 */
    const char *name; /* static */
    FvFindingType type;
    FvFindingForm form;
    int rows, columns;
    double *values;   /* row by row; NaN and infinities may occur */
    const char *text; /* static; for FV_FOUND_TEXT */
} FvFinding;

/* Zero-initialized, it is empty. */
typedef struct {
    FvFinding *items;
    int count;
    FvPool *pool; /* of the values */
} FvFindings;

void fv_findings_free(FvFindings *findings);

FV_END_C
