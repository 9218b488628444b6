/* Writes columns of numbers or names as JSON, CSV or NPY, on all idle threads. Any thread may call
 * it. */
#pragma once

#include "codec/graph/names.h"

/* In host memory. A negative int32_t and an infinity stand for no value. */
typedef struct {
    const char *name;
    const double *reals;
    const int32_t *wholes; /* in their place; with `reals` too, indexes into those */
    int width;             /* the most characters of a value, or 0 for any number's */
    /* Where set, the numbers stand for these, which have `name_bytes` in all rows. Not in NPY. */
    const FvVertexNames *names;
    size_t name_bytes;
} FvColumn;

typedef struct {
    FvColumn columns[3];
    int column_count;
    size_t rows;
} FvColumnTable;

/* As JSON, a table is a list of its rows, or of its values if it has one column. */
typedef enum { FV_TABLE_JSON, FV_TABLE_CSV, FV_TABLE_NPY } FvTableFormat;

/* The room that writing takes. It reads no value. */
size_t fv_column_table_bytes(const FvColumnTable *table, FvTableFormat format);
/* Returns the end of what it wrote. */
char *fv_column_table_write(char *at, const FvColumnTable *table, FvTableFormat format);
