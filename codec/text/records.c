#include "codec/text/records.h"

#include "codec/text/decimal.h"
#include "core/parallel.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_CHUNK (256 * FV_KIB)

static FvCursor cursor_at(const FvRecords *r, int chunk)
{
    FvCursor cursor = r->body;
    cursor.at = r->chunks[chunk].start;
    return cursor;
}

static bool is_sample(const FvRecords *r, FvRecord record)
{
    return record.cells || (record.width > 1 && record.start.at < r->first_filled);
}

/* The start of the first record after `at`, unless a quoted cell runs on across it. */
static const uint8_t *guess_start(const FvRecords *r, const uint8_t *at)
{
    FvCursor cursor = r->body;
    cursor.at = at;
    fv_take_record(&cursor, FV_ALL_COLUMNS);
    return cursor.at;
}

typedef struct {
    FvRecords *records;
    const uint8_t *ends[FV_MAX_CHUNKS];
} Count;

static void count_chunk(void *context, int chunk, int worker)
{
    (void)worker;
    Count *job = context;
    FvRecords *r = job->records;
    FvCursor cursor = cursor_at(r, chunk);
    size_t count = 0;
    while (cursor.at < r->chunks[chunk + 1].start)
        count += is_sample(r, fv_take_record(&cursor, FV_ALL_COLUMNS));
    r->chunks[chunk + 1].first_record = count;
    job->ends[chunk] = cursor.at;
}

size_t fv_records_count(FvRecords *r)
{
    size_t step = FV_MAX((size_t)(r->body.end - r->body.at) / FV_MAX_CHUNKS + 1, LEAST_CHUNK);
    const uint8_t *at = r->body.at;
    for (r->chunk_count = 0; at < r->body.end; r->chunk_count++) {
        r->chunks[r->chunk_count].start = at;
        at = (size_t)(r->body.end - at) > step ? guess_start(r, at + step) : r->body.end;
    }
    r->chunks[r->chunk_count].start = r->body.end;

    Count job = {.records = r};
    fv_parallel_for(r->chunk_count, count_chunk, &job);
    r->chunks[0].first_record = 0;
    for (int i = 0; i < r->chunk_count; i++) {
        if (i > 0 && job.ends[i - 1] != r->chunks[i].start) {
            r->chunks[i].start = job.ends[i - 1];
            count_chunk(&job, i, 0);
        }
        r->chunks[i + 1].first_record += r->chunks[i].first_record;
    }
    return r->chunks[r->chunk_count].first_record;
}

bool fv_refuse_cell(FvBytes text, FvBytes cell, FvError *error)
{
    size_t line = fv_line_of(text, cell.data);
    if (cell.size == 0)
        return fv_fail(error, FV_UNUSABLE,
                       "Line %zu lacks a number. Fill it in, or write nan in its place.", line);
    double value;
    if (fv_is_number(cell) &&
        !(fv_cell_number(cell, (FvMarks){'.', true}, &value) && isinf((float)value))) {
        fv_refuse_marks(cell, error);
        fv_blame_location(error, "On line %zu", line);
        return false;
    }
    bool is_one_line = fv_line_of(text, text.data + text.size) == 1 && text.data[0] != '[';
    return fv_fail(error, FV_UNUSABLE,
                   "Line %zu has '%.*s' where a number should be, such as -1.5e3 or nan, and under "
                   "3.4e38. Mend or remove it.%s",
                   line, FV_QUOTED(cell),
                   is_one_line ? " If the file had several lines, curl -d has joined them: use "
                                 "--data-binary."
                               : "");
}

int fv_column_number(const char *column)
{
    size_t digits = strspn(column, "0123456789");
    return digits > 0 && digits < 9 && !column[digits] ? (int)strtol(column, NULL, 10) : -1;
}

bool fv_parse_sample(FvBytes cell, FvMarks marks, float *value, FvRounding *rounding)
{
    double number;
    if (!fv_cell_number(cell, marks, &number))
        return false;
    *value = (float)number;
    if (!isfinite(*value))
        return !isfinite(number);
    fv_rounding_add(rounding, number);
    return true;
}

bool fv_check_skipped(const FvRecords *r, FvCursor line, int column, FvError *error)
{
    if (!r->has_labels || line.end - line.at < 2 || line.at[0] != '#' || line.at[1] == ' ')
        return true;
    FvRecord record = fv_take_record(&line, column);
    return !fv_is_number(record.at) ||
           (error && fv_fail(error, FV_UNUSABLE,
                             "Line %zu begins as a comment, and has a sample's number. Delete it, "
                             "or put its first cell in quotes.",
                             fv_line_of(r->text, record.start.at)));
}

/* An empty cell is a missing value, as in pandas. A row that ends before it is damaged. */
static bool is_missing(const FvRecords *r, const FvRecord *record, int column)
{
    FvBytes first;
    fv_take_cell(&(FvCursor){record->start.at, record->start.end, r->body.delimiter, false},
                 &first);
    return !r->body.is_list && column < record->width &&
           !(r->has_numbered_rows && first.size && isalpha(*first.data));
}

/* These only look for a fault until they are given an `error` to describe it in. */
static inline bool parse_cell(const FvRecords *r, const FvRecord *record, int column, FvBytes cell,
                              float *value, FvRounding *rounding, FvError *error)
{
    /* Nearly every cell is a plain number, which needs none of the care below. */
    double number;
    if (cell.size && r->marks.decimal == '.' &&
        fv_scan_double(cell.data, cell.data + cell.size, '.', &number) == cell.data + cell.size &&
        fabs(number) <= FLT_MAX) {
        *value = (float)number;
        fv_rounding_add(rounding, number);
        return true;
    }
    *value = NAN;
    return (cell.size ? fv_parse_sample(cell, r->marks, value, rounding)
                      : is_missing(r, record, column)) ||
           (error && fv_refuse_cell(r->text, cell, error));
}

static bool parse_record(const FvRecords *r, FvRecord record, float *values, FvRounding *rounding,
                         FvError *error)
{
    if (record.cells > r->width)
        return error && fv_fail(error, FV_UNUSABLE,
                                "Line %zu has %d cells, and the table has %d. Remove those to "
                                "spare%s.",
                                fv_line_of(r->text, record.start.at), record.cells, r->width,
                                r->body.delimiter == ',' && r->width == 1
                                    ? ", or give decimal=comma if its comma is a decimal mark"
                                    : "");
    if (r->column != FV_ALL_COLUMNS)
        return parse_cell(r, &record, r->column, record.at, values, rounding, error);
    FvCursor cursor = record.start;
    for (int i = 0; i < r->width; i++) {
        FvBytes cell = record.at;
        if (i < record.cells)
            fv_take_cell(&cursor, &cell);
        if (i >= r->first_column && !parse_cell(r, &record, i, cell, values++, rounding, error))
            return false;
    }
    return true;
}

typedef struct {
    const FvRecords *records;
    float *values;
    const FvCancelToken *cancel;
    bool parsed[FV_MAX_CHUNKS];
    FvRounding roundings[FV_MAX_CHUNKS];
} Parse;

static bool parse_chunk(Parse *job, int chunk, FvError *error)
{
    const FvRecords *r = job->records;
    size_t step = r->column == FV_ALL_COLUMNS ? (size_t)(r->width - r->first_column) : 1;
    float *values = job->values + r->chunks[chunk].first_record * step;
    FvRounding rounding = {0};
    for (FvCursor cursor = cursor_at(r, chunk); cursor.at < r->chunks[chunk + 1].start;) {
        FvRecord record = fv_take_record(&cursor, r->column);
        if (!is_sample(r, record)) {
            if (!fv_check_skipped(r, record.start, FV_MAX(r->column, r->first_column), error))
                return false;
            continue;
        }
        if (!parse_record(r, record, values, &rounding, error))
            return false;
        values += step;
    }
    job->roundings[chunk] = rounding;
    return true;
}

static void try_chunk(void *context, int chunk, int worker)
{
    (void)worker;
    Parse *job = context;
    job->parsed[chunk] =
        fv_cancel_check(job->cancel, &(FvError){0}) && parse_chunk(job, chunk, NULL);
}

bool fv_records_parse(const FvRecords *r, float *values, FvRounding *rounding,
                      const FvCancelToken *cancel, FvError *error)
{
    Parse job; /* not cleared, since it is large and most files have one chunk */
    job.records = r;
    job.values = values;
    job.cancel = cancel;
    fv_parallel_for(r->chunk_count, try_chunk, &job);
    for (int i = 0; i < r->chunk_count; i++) {
        if (!job.parsed[i] && !(fv_cancel_check(cancel, error) && parse_chunk(&job, i, error)))
            return false;
        fv_rounding_merge(rounding, &job.roundings[i]);
    }
    return true;
}
