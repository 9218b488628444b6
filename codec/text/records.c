#include "codec/text/records.h"

#include "core/parallel.h"

#include <string.h>

#define LEAST_PIECE (256 * FV_KIB)

static FvCursor cursor_at(const FvRecords *r, int piece)
{
    FvCursor cursor = r->body;
    cursor.at = r->pieces[piece].start;
    return cursor;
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
    const uint8_t *ends[FV_MAX_PIECES];
} Census;

static void count_piece(void *context, int piece, int worker)
{
    (void)worker;
    Census *census = context;
    FvRecords *r = census->records;
    FvCursor cursor = cursor_at(r, piece);
    size_t count = 0;
    while (cursor.at < r->pieces[piece + 1].start)
        count += fv_take_record(&cursor, FV_ALL_COLUMNS).cells > 0;
    r->pieces[piece + 1].first_record = count;
    census->ends[piece] = cursor.at;
}

size_t fv_records_count(FvRecords *r)
{
    size_t step = FV_MAX((size_t)(r->body.end - r->body.at) / FV_MAX_PIECES + 1, LEAST_PIECE);
    const uint8_t *at = r->body.at;
    for (r->piece_count = 0; at < r->body.end; r->piece_count++) {
        r->pieces[r->piece_count].start = at;
        at = (size_t)(r->body.end - at) > step ? guess_start(r, at + step) : r->body.end;
    }
    r->pieces[r->piece_count].start = r->body.end;

    Census census = {.records = r};
    fv_parallel_for(r->piece_count, count_piece, &census);
    r->pieces[0].first_record = 0;
    for (int i = 0; i < r->piece_count; i++) {
        if (i > 0 && census.ends[i - 1] != r->pieces[i].start) {
            r->pieces[i].start = census.ends[i - 1];
            count_piece(&census, i, 0);
        }
        r->pieces[i + 1].first_record += r->pieces[i].first_record;
    }
    return r->pieces[r->piece_count].first_record;
}

bool fv_refuse_cell(FvBytes text, FvBytes cell, FvError *error)
{
    size_t line = fv_line_of(text, cell.data);
    if (cell.size == 0)
        return fv_fail(error, FV_UNUSABLE,
                       "Line %zu lacks a number. Fill it in, or write nan in its place.", line);
    if (fv_is_number(cell))
        return fv_fail_parameter(error, FV_UNUSABLE, "decimal",
                                 "Line %zu has '%.*s', which does not fit the file's decimal mark. "
                                 "Mend it, or name the mark with decimal=point or decimal=comma.",
                                 line, FV_QUOTED(cell));
    bool is_one_line = fv_line_of(text, text.data + text.size) == 1 && text.data[0] != '[';
    return fv_fail(error, FV_UNUSABLE,
                   "Line %zu has '%.*s' where a number should be, such as -1.5e3 or nan, and under "
                   "3.4e38. Mend or remove it.%s",
                   line, FV_QUOTED(cell),
                   is_one_line ? " If the file had several lines, curl -d has joined them: use "
                                 "--data-binary."
                               : "");
}

/* These only look for a fault until they are given an `error` to describe it in. */
static bool parse_cell(const FvRecords *r, FvBytes cell, float *value, FvError *error)
{
    return fv_cell_number(cell, r->marks, value) || (error && fv_refuse_cell(r->text, cell, error));
}

static bool parse_record(const FvRecords *r, FvRecord record, float *values, FvError *error)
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
        return parse_cell(r, record.at, values, error);
    for (int i = 0; i < r->width; i++) {
        FvBytes cell = record.at;
        if (i < record.cells)
            fv_take_cell(&record.start, &cell);
        if (i >= r->first_column && !parse_cell(r, cell, values++, error))
            return false;
    }
    return true;
}

typedef struct {
    const FvRecords *records;
    float *values;
    const FvCancelToken *cancel;
    bool parsed[FV_MAX_PIECES];
} Parse;

static bool parse_piece(const Parse *job, int piece, FvError *error)
{
    const FvRecords *r = job->records;
    size_t step = r->column == FV_ALL_COLUMNS ? (size_t)(r->width - r->first_column) : 1;
    float *values = job->values + r->pieces[piece].first_record * step;
    for (FvCursor cursor = cursor_at(r, piece); cursor.at < r->pieces[piece + 1].start;) {
        FvRecord record = fv_take_record(&cursor, r->column);
        if (record.cells == 0)
            continue;
        if (!parse_record(r, record, values, error))
            return false;
        values += step;
    }
    return true;
}

static void try_piece(void *context, int piece, int worker)
{
    (void)worker;
    Parse *job = context;
    job->parsed[piece] =
        fv_cancel_check(job->cancel, &(FvError){0}) && parse_piece(job, piece, NULL);
}

bool fv_records_parse(const FvRecords *r, float *values, const FvCancelToken *cancel,
                      FvError *error)
{
    Parse job = {.records = r, .cancel = cancel};
    job.values = values;
    fv_parallel_for(r->piece_count, try_piece, &job);
    for (int i = 0; i < r->piece_count; i++)
        if (!job.parsed[i] && !(fv_cancel_check(cancel, error) && parse_piece(&job, i, error)))
            return false;
    return true;
}
