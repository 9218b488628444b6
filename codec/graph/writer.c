#include "codec/graph/writer.h"

#include "codec/npy/header.h"
#include "codec/text/decimal.h"
#include "core/parallel.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CHUNKS = 256, LEAST_CHUNK_ROWS = 8192, HEADER_ROOM = FV_NPY_HEADER_BYTES };

/* Each chunk of rows is written where it would be if all before it were of the greatest length. */
typedef struct {
    const FvColumnTable *table;
    FvTableFormat format;
    size_t chunk_rows, chunk_bytes;
    char *start, *ends[MAX_CHUNKS];
} Chunks;

static size_t row_bytes(const FvColumnTable *table, FvTableFormat format)
{
    if (format == FV_TABLE_NPY)
        return (size_t)table->column_count * sizeof(double);
    size_t bytes = table->column_count > 1 ? strlen("[]") : 0;
    for (int i = 0; i < table->column_count; i++) {
        size_t width = table->columns[i].width ? table->columns[i].width : FV_DOUBLE_CHARS;
        bytes += FV_MAX(width, strlen("null")) + 1;
    }
    return bytes;
}

size_t fv_column_table_bytes(const FvColumnTable *table, FvTableFormat format)
{
    size_t bytes = HEADER_ROOM + table->rows * row_bytes(table, format);
    for (int i = 0; i < table->column_count; i++)
        bytes += 2 * table->columns[i].name_bytes; /* any byte may need an escape */
    return bytes;
}

/* NaN where there is none. */
static inline double value_at(const FvColumn *column, size_t row)
{
    if (!column->wholes)
        return isfinite(column->reals[row]) ? column->reals[row] : NAN;
    int32_t whole = column->wholes[row];
    return whole < 0 ? NAN : column->reals ? column->reals[whole] : whole;
}

/* A name has no control characters. In CSV, an apostrophe keeps a spreadsheet from running it. */
static char *write_name(char *at, const char *name, bool is_json)
{
    *at++ = '"';
    if (!is_json && strchr("=+-@", *name))
        *at++ = '\'';
    for (; *name; *at++ = *name++)
        if (*name == '"' || (is_json && *name == '\\'))
            *at++ = is_json ? '\\' : '"';
    *at++ = '"';
    return at;
}

static char *write_text_row(char *at, const FvColumnTable *table, size_t row, bool is_json)
{
    bool is_list = is_json && table->column_count > 1;
    if (is_list)
        *at++ = '[';
    for (int i = 0; i < table->column_count; i++) {
        double value = value_at(&table->columns[i], row);
        if (i > 0)
            *at++ = ',';
        if (table->columns[i].names)
            at = write_name(at, table->columns[i].names->names[(size_t)value], is_json);
        else if (!isnan(value))
            at = fv_print_double(at, value);
        else if (is_json)
            at = mempcpy(at, "null", 4);
    }
    if (is_list)
        *at++ = ']';
    *at++ = is_json ? ',' : '\n';
    return at;
}

static char *write_binary_row(char *at, const FvColumnTable *table, size_t row)
{
    for (int i = 0; i < table->column_count; i++)
        at = mempcpy(at, &(double){value_at(&table->columns[i], row)}, sizeof(double));
    return at;
}

static void write_chunk(void *context, int index, int worker)
{
    (void)worker;
    Chunks *chunks = context;
    char *at = chunks->start + index * chunks->chunk_bytes;
    size_t first = index * chunks->chunk_rows,
           end = FV_MIN(first + chunks->chunk_rows, chunks->table->rows);
    for (size_t row = first; row < end; row++)
        at = chunks->format == FV_TABLE_NPY
                 ? write_binary_row(at, chunks->table, row)
                 : write_text_row(at, chunks->table, row, chunks->format == FV_TABLE_JSON);
    chunks->ends[index] = at;
}

static char *write_rows(char *at, const FvColumnTable *table, FvTableFormat format)
{
    size_t chunk_rows = FV_MAX(FV_DIV_UP(table->rows, MAX_CHUNKS), LEAST_CHUNK_ROWS);
    if (table->columns[0].names) /* whose rows have no small bound */
        chunk_rows = FV_MAX(table->rows, 1);
    Chunks chunks = {table, format, chunk_rows, chunk_rows * row_bytes(table, format), .start = at};
    int count = (int)FV_DIV_UP(table->rows, chunk_rows);
    fv_parallel_for(count, write_chunk, &chunks);
    for (int i = 0; i < count; i++) {
        char *chunk = chunks.start + i * chunks.chunk_bytes;
        if (chunk != at)
            memmove(at, chunk, (size_t)(chunks.ends[i] - chunk));
        at += chunks.ends[i] - chunk;
    }
    return at;
}

static char *write_header(char *at, const FvColumnTable *table, FvTableFormat format)
{
    if (format == FV_TABLE_JSON)
        return stpcpy(at, "[");
    if (format == FV_TABLE_CSV) {
        for (int i = 0; i < table->column_count; i++)
            at = stpcpy(stpcpy(at, table->columns[i].name),
                        i + 1 < table->column_count ? "," : "\n");
        return at;
    }
    char shape[40];
    snprintf(shape, sizeof shape, "%zu, %d", table->rows, table->column_count);
    fv_npy_write_header((uint8_t *)at, "f8", shape);
    return at + FV_NPY_HEADER_BYTES;
}

char *fv_column_table_write(char *at, const FvColumnTable *table, FvTableFormat format)
{
    at = write_rows(write_header(at, table, format), table, format);
    if (format != FV_TABLE_JSON)
        return at;
    at -= table->rows > 0; /* the last comma */
    *at++ = ']';
    return at;
}
