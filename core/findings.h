/* What steps measured, kept as plain numbers for whoever writes the reply. */
#pragma once

#include "core/pool.h"

FV_BEGIN_C

typedef enum {
    FV_FOUND_REAL,
    FV_FOUND_INTEGER,
    FV_FOUND_FLAG,
    FV_FOUND_TEXT,
    FV_FOUND_POINTS, /* a field of two columns: its first of the finding's points, and how many */
    FV_FOUND_BY_CHANNEL, /* a field of reals, one for each channel; other lists are places */
} FvFindingType;

typedef enum {
    FV_FOUND_SCALAR,
    FV_FOUND_LIST,    /* of `columns` values */
    FV_FOUND_TABLE,   /* `rows` such lists */
    FV_FOUND_RECORDS, /* `rows` objects, whose `fields` share out the columns */
} FvFindingForm;

typedef struct {
    const char *name;
    FvFindingType type;
    int columns; /* more than one make a list */
} FvField;

enum { FV_MAX_FIELDS = 20 };

typedef struct {
    int step;         /* which step found it, from 0 */
    const char *name; /* static */
    FvFindingType type;
    FvFindingForm form;
    int rows, columns;
    int point_count;  /* pairs of x and y, which follow the rows in `values` */
    double *values;   /* row by row; NaN and infinities may occur */
    double *block;    /* what to free; NULL where `values` lie in another finding's */
    const char *text; /* with nothing to escape; for FV_FOUND_TEXT, in `values` */
    int field_count;  /* 0 but for FV_FOUND_RECORDS */
    FvField fields[FV_MAX_FIELDS];
} FvFinding;

/* Zero-initialized, it is empty. */
typedef struct {
    FvFinding *items;
    int count;
    size_t numbers; /* in all of them; a dry run counts these too */
    FvPool *pool;   /* of the values */
} FvFindings;

void fv_findings_free(FvFindings *findings);

FV_END_C
