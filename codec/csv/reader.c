/* Reads numbers from CSV as people save it. Only the first records decide how it is read, and any
 * later one that does not fit is refused. */
#include "codec/csv/layout.h"
#include "codec/format.h"
#include "codec/text/array_reader.h"

typedef struct {
    FvArrayText text;
    FvSample sample;
} Csv;

/* The first cell of the last line that is not blank. */
static FvBytes last_label(FvCursor body)
{
    for (const uint8_t *at = body.end; at > body.at;) {
        FvCursor line = {at - 1, at, body.delimiter, false};
        while (line.at > body.at && line.at[-1] != '\n' && line.at[-1] != '\r')
            line.at--;
        at = line.at;
        FvRecord record = fv_take_record(&line, 0);
        if (record.cells)
            return record.at;
    }
    return (FvBytes){0};
}

/* A row of sums looks like data, and would spoil a signal unseen. */
static bool check_last_row(const FvRecords *r, FvError *error)
{
    FvBytes label = r->body.is_list ? (FvBytes){0} : last_label(r->body);
    return !fv_labels_totals(label) ||
           fv_fail(error, FV_UNUSABLE,
                   "Line %zu begins with '%.*s', so it seems not to be a sample. Remove it.",
                   fv_line_of(r->text, label.data), FV_QUOTED(label));
}

static bool find_marks(FvRecords *r, char decimal, FvError *error)
{
    FvBytes doubtful = fv_find_marks(&r->marks, r->body, r->column, decimal);
    return !doubtful.size || fv_refuse_cell(r->text, doubtful, error);
}

static bool open_csv(FvInput *input, FvError *error)
{
    Csv *csv = input->state;
    FvRecords *records = &csv->text.records;
    if (!fv_array_begin(input, error))
        return false;
    fv_sample_text(&csv->sample, records->text, input->options.decimal);
    if (csv->sample.count == 0 || csv->sample.typical < 0) {
        fv_refuse_unknown(records->text, error);
        return false;
    }
    const char *warning = NULL;
    bool is_laid_out = fv_lay_out(records, &csv->sample, &input->options, &warning, error);
    if (warning)
        fv_input_warn(input, warning);
    return is_laid_out && check_last_row(records, error) &&
           find_marks(records, input->options.decimal, error) && fv_array_describe(input, error);
}

const FvReader fv_csv_reader = {
    .state_size = sizeof(Csv),
    .open = open_csv,
    .decode = fv_array_decode,
    .close = fv_array_close,
};
