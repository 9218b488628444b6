/* Reads numbers from CSV as people save it. Only the first records decide how it is read, and any
 * later one that does not fit is refused. */
#include "codec/array/layout.h"
#include "codec/array/source.h"
#include "codec/format.h"

typedef struct {
    FvArrayText text;
    FvSample sample;
} Csv;

/* A row of sums looks like data, and would spoil a signal unseen. */
static bool check_last_row(const FvRecords *r, FvError *error)
{
    static const char *const labels[] = {"total", "totals", "total:", "sum", "mean", "average"};
    FvCursor last = r->body;
    last.at = last.end;
    while (!last.is_list && last.at > r->body.at && last.at[-1] != '\n' && last.at[-1] != '\r')
        last.at--;
    FvBytes label = fv_take_record(&last, 0).at;
    for (int i = 0; i < FV_COUNT(labels); i++)
        if (fv_cell_is(label, labels[i]))
            return fv_fail(
                error, FV_UNUSABLE,
                "Line %zu begins with '%.*s', so it seems not to be a sample. Remove it.",
                fv_line_of(r->text, label.data), FV_QUOTED(label));
    return true;
}

static bool open_csv(FvSource *source, FvError *error)
{
    Csv *csv = source->state;
    FvRecords *records = &csv->text.records;
    if (!fv_array_begin(source, error))
        return false;
    if (records->text.size)
        fv_sample_text(&csv->sample, records->text, source->options.decimal);
    if (csv->sample.count == 0 || csv->sample.typical < 0) {
        fv_refuse_unknown(records->text, error);
        return false;
    }
    return fv_lay_out(records, &csv->sample, &source->options, error) &&
           check_last_row(records, error) &&
           fv_find_marks(records, source->options.decimal, error) &&
           fv_array_describe(source, error);
}

const FvReader fv_csv_reader = {
    .state_size = sizeof(Csv),
    .open = open_csv,
    .decode = fv_array_decode,
    .close = fv_array_close,
};
