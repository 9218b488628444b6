#include "codec/csv/table.h"

#include "codec/bytes.h"
#include "codec/text/decimal.h"

#include <ctype.h>

bool fv_begins_with_digit(FvBytes cell)
{
    size_t signs = 0;
    while (signs < cell.size && strchr("+-.(<>~$", cell.data[signs]))
        signs++;
    return signs < cell.size && isdigit(cell.data[signs]);
}

/* As in 2024-05-01, 1/5/24 or 12:00:00. */
bool fv_is_date_or_time(FvBytes cell)
{
    int marks = 0;
    for (size_t i = 1; i < cell.size; i++)
        marks += isdigit(cell.data[i - 1]) && strchr("-/:", cell.data[i]);
    return marks >= 2;
}

/* Whether a cell that is no number seems meant as one: "1.5x", "<2", "#DIV/0!", or in a row that is
 * otherwise like the rest, "about 2". "2024 results" and "Channel 1" are names. */
static bool is_damaged(FvBytes cell, bool among_numbers)
{
    if (cell.size == 0 || (cell.data[0] == '#' && strchr("!?", cell.data[cell.size - 1])))
        return true;
    const uint8_t *space = memrchr(cell.data, ' ', cell.size);
    FvBytes last = space ? fv_bytes_from(cell, (size_t)(space + 1 - cell.data)) : (FvBytes){0};
    FvBytes words = {cell.data, cell.size - last.size - (space != NULL)};
    if (last.size && fv_is_number(last) &&
        (among_numbers || memchr(last.data, '.', last.size) ||
         fv_cell_is_any(words, "about approx approx. around ca ca. circa roughly over under ")))
        return true;
    for (size_t i = 1; i < cell.size; i++)
        if (isalpha(cell.data[i - 1]) && isalpha(cell.data[i]))
            return false;
    return fv_begins_with_digit(cell) && !fv_is_date_or_time(cell);
}

/* With a count or a date, as titles and headers do not. */
static bool begins_alike(const FvSampleRow *row, const FvSampleRow *typical)
{
    return row->cells > 1 && row->cells == typical->cells &&
           (row->numbers & typical->numbers & 1 ||
            (fv_is_date_or_time(fv_cell_at(row->start, 0)) &&
             fv_is_date_or_time(fv_cell_at(typical->start, 0))));
}

/* Whether a row above the first typical one belongs to the table all the same. */
static bool is_data(const FvSampleRow *row, const FvSampleRow *typical)
{
    for (int i = 0; i < FV_ROW_CELLS && !begins_alike(row, typical); i++)
        if ((row->words & typical->numbers) >> i & 1 &&
            !is_damaged(fv_cell_at(row->start, i), row->numbers & typical->numbers))
            return false;
    return (row->numbers | row->words) & typical->numbers &&
           !(typical->numbers & 1 && fv_is_numbered_header(row));
}

/* A comment's names lie behind its "#", as numpy.savetxt writes them. */
static void find_header(FvCsvTable *t)
{
    FvRecords *r = t->records;
    FvCursor cursor = {r->text.data, r->body.at, r->body.delimiter, false};
    while (cursor.at < cursor.end) {
        cursor.at += *cursor.at == '#';
        FvRecord line = fv_take_record(&cursor, FV_ALL_COLUMNS);
        if (line.cells)
            t->titles[t->title_count++ % FV_MOST_TITLES] = line.start;
    }
    /* Of two lines as wide as the table, the second gives the units. */
    for (int back = 1; back <= FV_MIN(t->title_count, 2); back++) {
        const FvCursor *line = &t->titles[(t->title_count - back) % FV_MOST_TITLES];
        int cells = fv_cell_count(*line);
        bool has_number = fv_is_number(fv_cell_at(*line, r->width - 1));
        if (cells < r->width || (t->header && (cells > r->width || has_number)))
            break;
        t->header = line;
        r->width = r->width > 1 || r->body.delimiter != ',' ? cells : 1;
    }
}

/* Whether it has the table's shape, and nothing where the numbers belong. */
static bool lacks_only_numbers(const FvSampleRow *row, const FvSampleRow *typical)
{
    FvCursor cursor = row->start;
    return !((row->numbers | row->words) & typical->numbers) &&
           fv_take_record(&cursor, FV_ALL_COLUMNS).width >= typical->cells;
}

static const FvSampleRow *find_first_row(const FvSample *sample)
{
    const FvSampleRow *typical = &sample->rows[sample->typical], *first = typical;
    while (first > sample->rows && is_data(first - 1, typical))
        first--;
    /* Above a header, "" is the blank row of a sheet with one column. */
    const FvSampleRow *below = first, *last = sample->rows + sample->count - 1;
    while (below < last && below->cells == 1 && !fv_cell_at(below->start, 0).size)
        below++;
    if (below > first && below < last && !is_data(below, typical))
        return below + 1;
    /* Rows of missing values look like titles, but for their dates or a header above them. */
    const FvSampleRow *top = first;
    for (; top > sample->rows && lacks_only_numbers(top - 1, typical); top--)
        if (fv_is_date_or_time(fv_cell_at(top[-1].start, 0)) &&
            fv_is_date_or_time(fv_cell_at(first->start, 0)))
            first = top - 1;
    return top > sample->rows && top[-1].cells >= typical->cells ? top : first;
}

/* Whether some column is written as pandas writes floats: 4.0 and never 4, and "" for NaN. With
 * `by_length`, more digits than a spreadsheet keeps show that too. */
static bool has_float_column(const FvSample *sample, const FvSampleRow *from, bool by_length)
{
    uint64_t floats = 0, integers = 0;
    for (const FvSampleRow *row = from; row < sample->rows + sample->count; row++) {
        FvRow cells;
        fv_split_row(&cells, row->start);
        for (int i = 0; i < cells.width; i++) {
            FvBytes cell = cells.cells[i], rest = cell;
            uint64_t bit = row->numbers & (uint64_t)1 << i;
            fv_text_take(&rest, "-");
            bool has_digits = fv_text_take_count(&rest, &(int64_t){0});
            if (has_digits && !rest.size)
                integers |= bit;
            else if (!cell.size || fv_cell_is_any(rest, ".0 ,0 ") || (by_length && cell.size > 17))
                floats |= bit;
        }
    }
    return floats & ~integers;
}

/* Whether it is pandas's ",0" over an index of dates or names, which no other row lacks. */
static bool heads_labels(const FvSample *sample, const FvSampleRow *first)
{
    for (const FvSampleRow *row = first + 1; row < sample->rows + sample->count; row++)
        if (!(row->words & 1))
            return false;
    return fv_is_numbered_header(first);
}

typedef enum { FITS, STANDS_OUT, IS_SAMPLE } FirstCell;

/* pandas writes no 4 beside a 4.5. Failing that, a header lies outside the range of its column and
 * further from it than any two neighbors there, or is short among the digits of float64. */
static FirstCell judge_first_cell(const FvSample *sample, const FvSampleRow *first, int column)
{
    enum { FEWEST_ROWS = 3, FLOAT64_CHARS = 16 };
    int count = 0, integers = 0, long_ones = 0;
    double low = INFINITY, high = -INFINITY, last = NAN, leap = 0, step = 0;
    for (const FvSampleRow *row = first + 1; row < sample->rows + sample->count; row++) {
        FvBytes cell = fv_cell_at(row->start, column);
        const uint8_t *end = cell.data + cell.size;
        double value = NAN;
        if (!cell.size || fv_scan_double(cell.data, end, '.', &value) != end)
            continue;
        if (count++ == 0)
            leap = fabs(value - column);
        integers += value == floor(value);
        long_ones += cell.size >= FLOAT64_CHARS;
        step = fmax(step, fabs(value - last));
        low = fmin(low, value);
        high = fmax(high, value);
        last = value;
    }
    if (integers > 0 && integers < count)
        return IS_SAMPLE;
    bool is_apart = leap > step && (column < low || column > high);
    return count >= FEWEST_ROWS && (is_apart || 2 * long_ones > count) ? STANDS_OUT : FITS;
}

/* A first row of 0,1,2 is pandas's header over columns without names, or else it is samples. */
static bool judge_counting_row(FvCsvTable *t, const FvSample *sample, const FvSampleRow *first)
{
    if (has_float_column(sample, first + 1, false)) {
        t->warning = "The first row was taken for the header that pandas writes over columns "
                     "without names. With header=false it is a sample.";
        return true;
    }
    FirstCell verdict = FITS;
    for (int i = 0; i < FV_MIN(first->cells, FV_ROW_CELLS); i++) {
        FirstCell own = judge_first_cell(sample, first, i);
        verdict = FV_MAX(verdict, own);
    }
    t->is_in_doubt = verdict == STANDS_OUT;
    if (verdict == FITS)
        t->warning = "The first row was taken for a sample. If it is the header that pandas writes "
                     "over columns without names, add header=true.";
    return false;
}

/* The first row of samples, where it may be a header of numbers. */
static const FvSampleRow *settle_first_row(FvCsvTable *t, const FvSample *sample,
                                           FvYesNo has_header)
{
    const FvSampleRow *first = has_header == FV_NO ? sample->rows : find_first_row(sample);
    if (has_header == FV_NO || first + 1 == sample->rows + sample->count ||
        (first > sample->rows && first[-1].cells >= first->cells))
        return first;
    if (!has_header && fv_counts_columns(first))
        return first + judge_counting_row(t, sample, first);
    return first + (has_header || heads_labels(sample, first));
}

void fv_find_table(FvCsvTable *t, const FvSample *sample, FvYesNo has_header)
{
    const FvSampleRow *first = settle_first_row(t, sample, has_header);
    const FvSampleRow *typical = &sample->rows[sample->typical];
    FvRecords *r = t->records;
    t->typical_cells = typical->cells;
    r->has_numbered_rows = fv_begins_with_digit(fv_cell_at(typical->start, 0));
    r->has_labels = typical->words & 1 && !r->has_numbered_rows;
    r->body = first->start;
    r->body.end = r->text.data + r->text.size;
    r->first_filled = r->body.at;
    for (const FvSampleRow *row = first; row < sample->rows + sample->count; row++) {
        if (!(row->numbers & ~typical->numbers))
            r->width = FV_MAX(r->width, row->cells);
        t->numbers |= row->numbers & ~typical->words;
    }
    if (!t->numbers || !r->width) { /* the only row like the typical one was the header */
        t->numbers = typical->numbers;
        r->width = typical->cells;
    }
    find_header(t);
    /* A difference or a moving mean begins with missing values, which are no gap in a sheet. */
    if (t->header == &t->titles[(t->title_count + FV_MOST_TITLES - 1) % FV_MOST_TITLES] &&
        r->width > 1) {
        FvCursor below = *t->header;
        fv_take_record(&below, FV_ALL_COLUMNS);
        if (below.at < r->body.at && has_float_column(sample, first, true))
            r->body.at = below.at;
    }
    if (t->header && !fv_cell_at(*t->header, 0).size && t->numbers > 1)
        t->numbers &= ~(uint64_t)1;
}
