#include "codec/csv/layout.h"

#include "codec/bytes.h"
#include "codec/text/decimal.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

enum { MOST_TITLES = 64 }; /* lines above the table that are searched for a name */

typedef struct {
    FvRecords *records;
    FvCursor titles[MOST_TITLES]; /* a ring, which ends with the line above the table */
    int title_count;
    const FvCursor *header; /* or NULL */
    uint64_t numbers;       /* the columns that hold any, but for an index */
    int typical_cells;
    const char *warning;
    bool is_in_doubt; /* whether the first row is a header */
} Table;

static FvBytes cell_at(FvCursor line, int column)
{
    return fv_take_record(&line, column).at;
}

static int cell_count(FvCursor line)
{
    return fv_take_record(&line, FV_ALL_COLUMNS).cells;
}

static bool begins_with_digit(FvBytes cell)
{
    size_t signs = 0;
    while (signs < cell.size && strchr("+-.(<>~$", cell.data[signs]))
        signs++;
    return signs < cell.size && isdigit(cell.data[signs]);
}

/* As in 2024-05-01, 1/5/24 or 12:00:00. */
static bool is_date_or_time(FvBytes cell)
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
    return begins_with_digit(cell) && !is_date_or_time(cell);
}

/* With a count or a date, as titles and headers do not. */
static bool begins_alike(const FvSampleRow *row, const FvSampleRow *typical)
{
    return row->cells > 1 && row->cells == typical->cells &&
           (row->numbers & typical->numbers & 1 || (is_date_or_time(cell_at(row->start, 0)) &&
                                                    is_date_or_time(cell_at(typical->start, 0))));
}

/* Whether a row above the first typical one belongs to the table all the same. */
static bool is_data(const FvSampleRow *row, const FvSampleRow *typical)
{
    for (int i = 0; i < FV_ROW_CELLS && !begins_alike(row, typical); i++)
        if ((row->words & typical->numbers) >> i & 1 &&
            !is_damaged(cell_at(row->start, i), row->numbers & typical->numbers))
            return false;
    return (row->numbers | row->words) & typical->numbers &&
           !(typical->numbers & 1 && fv_is_numbered_header(row));
}

/* A comment's names lie behind its "#", as numpy.savetxt writes them. */
static void find_header(Table *t)
{
    FvRecords *r = t->records;
    FvCursor cursor = {r->text.data, r->body.at, r->body.delimiter, false};
    while (cursor.at < cursor.end) {
        cursor.at += *cursor.at == '#';
        FvRecord line = fv_take_record(&cursor, FV_ALL_COLUMNS);
        if (line.cells)
            t->titles[t->title_count++ % MOST_TITLES] = line.start;
    }
    /* Of two lines as wide as the table, the second gives the units. */
    for (int back = 1; back <= FV_MIN(t->title_count, 2); back++) {
        const FvCursor *line = &t->titles[(t->title_count - back) % MOST_TITLES];
        int cells = cell_count(*line);
        bool has_number = fv_is_number(cell_at(*line, r->width - 1));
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
    while (below < last && below->cells == 1 && !cell_at(below->start, 0).size)
        below++;
    if (below > first && below < last && !is_data(below, typical))
        return below + 1;
    /* Rows of missing values look like titles, but for their dates or a header above them. */
    const FvSampleRow *top = first;
    for (; top > sample->rows && lacks_only_numbers(top - 1, typical); top--)
        if (is_date_or_time(cell_at(top[-1].start, 0)) && is_date_or_time(cell_at(first->start, 0)))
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
        FvBytes cell = cell_at(row->start, column);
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
static bool judge_counting_row(Table *t, const FvSample *sample, const FvSampleRow *first)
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
static const FvSampleRow *settle_first_row(Table *t, const FvSample *sample, FvYesNo has_header)
{
    const FvSampleRow *first = has_header == FV_NO ? sample->rows : find_first_row(sample);
    if (has_header == FV_NO || first + 1 == sample->rows + sample->count ||
        (first > sample->rows && first[-1].cells >= first->cells))
        return first;
    if (!has_header && fv_counts_columns(first))
        return first + judge_counting_row(t, sample, first);
    return first + (has_header || heads_labels(sample, first));
}

static void find_table(Table *t, const FvSample *sample, FvYesNo has_header)
{
    const FvSampleRow *first = settle_first_row(t, sample, has_header);
    const FvSampleRow *typical = &sample->rows[sample->typical];
    FvRecords *r = t->records;
    t->typical_cells = typical->cells;
    r->has_numbered_rows = begins_with_digit(cell_at(typical->start, 0));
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
    if (t->header == &t->titles[(t->title_count + MOST_TITLES - 1) % MOST_TITLES] && r->width > 1) {
        FvCursor below = *t->header;
        fv_take_record(&below, FV_ALL_COLUMNS);
        if (below.at < r->body.at && has_float_column(sample, first, true))
            r->body.at = below.at;
    }
    if (t->header && !cell_at(*t->header, 0).size && t->numbers > 1)
        t->numbers &= ~(uint64_t)1;
}

static void list_columns(const Table *t, char *list, size_t capacity)
{
    size_t used = (size_t)snprintf(list, capacity, "0 to %d", t->records->width - 1);
    for (int i = 0; t->header && i < t->records->width && used + 50 < capacity; i++)
        used += (size_t)snprintf(list + used, capacity - used, "%s'%.*s'", i ? ", " : ", or ",
                                 FV_QUOTED(cell_at(*t->header, i)));
}

/* Counts the cells of a line that hold the name, and picks the last. */
static int search_line(FvRecords *r, FvCursor line, const char *name)
{
    int found = 0;
    bool more = true;
    for (int i = 0; more && i < r->width; i++) {
        FvBytes cell;
        more = fv_take_cell(&line, &cell);
        if (fv_cell_is(cell, name)) {
            r->column = i;
            found++;
        }
    }
    return found;
}

/* Names stand over the wrong columns where R leaves the index without one, where decimal commas
 * split the cells, and where spaces split the names. */
static bool check_names(const Table *t, FvCursor line, FvError *error)
{
    const FvRecords *r = t->records;
    int names = cell_count(line);
    bool has_nameless = names < FV_MIN(t->typical_cells, FV_ROW_CELLS) && t->numbers >> names;
    bool has_spare = line.delimiter == ' ' && names > t->typical_cells;
    return (!has_nameless && !has_spare) ||
           fv_fail_parameter(error, FV_UNUSABLE, "column",
                             "Line %zu has %d names, and the rows have %d cells. Give each column "
                             "one name, or give column= its number, from 0.",
                             fv_line_of(r->text, line.at), names, t->typical_cells);
}

/* A line between the names and the table gives units. With numbers, it may be a damaged row. */
static bool check_units(const Table *t, int count, FvError *error)
{
    for (int back = count; back > 0; back--) {
        FvCursor line = t->titles[(t->title_count - back) % MOST_TITLES];
        bool is_comment = line.at[-1] == '#';
        for (int i = 0; i < FV_ROW_CELLS && !is_comment; i++)
            if (t->numbers >> i & 1 && fv_is_number(cell_at(line, i)))
                return fv_fail(error, FV_UNUSABLE,
                               "Line %zu has text among its numbers. If it is a sample, write nan "
                               "for the text; if not, remove the line.",
                               fv_line_of(t->records->text, line.at));
    }
    return true;
}

static bool pick_named(Table *t, const char *name, FvError *error)
{
    FvRecords *r = t->records;
    for (int back = 1; back <= FV_MIN(t->title_count, MOST_TITLES); back++) {
        FvCursor line = t->titles[(t->title_count - back) % MOST_TITLES];
        int found = search_line(r, line, name);
        if (found > 1)
            return fv_fail_parameter(error, FV_UNUSABLE, "column",
                                     "Line %zu names %d columns '%s'. Give its number, from 0.",
                                     fv_line_of(r->text, line.at), found, name);
        if (found)
            return check_names(t, line, error) && check_units(t, back - 1, error);
    }
    r->column = fv_column_number(name);
    if (r->column >= 0 && r->column < r->width)
        return true;
    char list[300];
    list_columns(t, list, sizeof list);
    return fv_fail_parameter(error, FV_UNUSABLE, "column",
                             "The table at line %zu has no column '%s'. Give column= one of %s.",
                             fv_line_of(r->text, r->body.at), name, list);
}

static bool refuse_several(const Table *t, FvError *error)
{
    const FvRecords *r = t->records;
    char list[300];
    list_columns(t, list, sizeof list);
    FvCursor cursor = r->body;
    cursor.delimiter = ';';
    bool may_be_one = r->body.delimiter == ',' && fv_is_number(cell_at(cursor, 0));
    return fv_fail_parameter(error, FV_UNUSABLE, "column",
                             "Line %zu has several numbers. Give column= one of %s; or column=all "
                             "to read the table as an image%s.",
                             fv_line_of(r->text, r->body.at), list,
                             may_be_one ? "; or decimal=comma if each line is one number" : "");
}

/* As in pandas's table of True and False, whose only numbers count its rows. */
static bool check_not_index(const Table *t, FvError *error)
{
    const FvRecords *r = t->records;
    bool is_index =
        t->numbers == 1 && t->header && cell_count(*t->header) > 1 && !cell_at(*t->header, 0).size;
    return !is_index || fv_fail_parameter(error, FV_UNUSABLE, "column",
                                          "The only numbers from line %zu on are in a first column "
                                          "without a name, which seems to be an index. Write the "
                                          "samples as numbers, or give column=0 to read that one.",
                                          fv_line_of(r->text, r->body.at));
}

/* Whether a cell ends in a number after one of these marks, and is no time such as 12:30. */
static bool ends_in_number(FvBytes cell, const char *marks)
{
    size_t at = cell.size;
    while (at > 0 && strchr("0123456789+-. ", cell.data[at - 1]))
        at--;
    return at > 0 && strchr(marks, cell.data[at - 1]) && !isdigit(cell.data[0]) &&
           !is_date_or_time(cell) &&
           fv_is_number(fv_bytes_from(cell, at + (at < cell.size && cell.data[at] == ' ')));
}

/* Where the body's first line ends, if nothing but blank rows follows. Else NULL. */
static const uint8_t *end_of_only_line(const FvRecords *r)
{
    const uint8_t *end = r->body.end;
    for (const char *stop = "\n\r"; *stop; stop++) {
        const uint8_t *found = memchr(r->body.at, *stop, (size_t)(end - r->body.at));
        end = found ? found : end;
    }
    for (FvCursor rest = {end, r->body.end, r->body.delimiter, false}; rest.at < rest.end;)
        if (fv_take_record(&rest, FV_ALL_COLUMNS).cells)
            return NULL;
    return r->body.at < r->first_filled ? NULL : end;
}

/* In "x = [1, 2, 3]" or "x: 1, 2, 3", the first number would pass for part of a label. */
static bool check_not_list(const FvRecords *r, bool is_one_line, FvError *error)
{
    FvRow row;
    fv_split_row(&row, r->body);
    FvBytes last = fv_row_cell(&row, FV_MAX(row.count - 1, 0));
    bool closes = begins_with_digit(last) && !fv_is_number(last);
    for (int i = 0; i < r->column && (is_one_line || closes); i++)
        if (ends_in_number(fv_row_cell(&row, i), is_one_line ? "[({=:" : "[({"))
            return fv_fail(error, FV_UNUSABLE,
                           "Line %zu has a number within '%.*s'. Send the numbers alone, or JSON "
                           "with nothing before its brackets.",
                           fv_line_of(r->text, r->body.at), FV_QUOTED(fv_row_cell(&row, i)));
    return true;
}

/* Makes a list of the cells of a table's only line, less a label before them. */
static bool take_as_row(FvRecords *r, const uint8_t *end)
{
    while (end > r->body.at && (end[-1] == (uint8_t)r->body.delimiter || isspace(end[-1])))
        end--;
    r->body.end = end;
    r->body.is_list = true;
    FvCursor past_label = r->body;
    FvBytes first = fv_take_record(&past_label, 0).at;
    if (first.size && !fv_is_number(first))
        r->body = past_label;
    r->width = 1;
    r->column = 0;
    return true;
}

static bool take_all(const Table *t)
{
    FvRecords *r = t->records;
    r->column = FV_ALL_COLUMNS;
    r->first_column = __builtin_ctzll(t->numbers);
    if (r->width > FV_ROW_CELLS) /* the sample may have cut the row short */
        r->width = cell_count(r->body);
    r->width = FV_MAX(r->width, r->first_column + 1);
    return true;
}

bool fv_lay_out(FvRecords *r, const FvSample *sample, const FvReadOptions *options,
                const char **warning, FvError *error)
{
    Table t = {.records = r};
    find_table(&t, sample, options->has_header);
    *warning = t.warning;
    if (t.is_in_doubt && options->table != FV_TABLE_ANY_COLUMN)
        return fv_fail_parameter(error, FV_UNUSABLE, "header",
                                 "Line %zu is unlike the rows below it, and may be the header that "
                                 "pandas writes over columns without names. Add header=true if it "
                                 "is, or header=false if it is a sample.",
                                 fv_line_of(r->text, r->body.at));
    for (int back = FV_MIN(t.title_count, MOST_TITLES); back > 0; back--) {
        FvCursor line = t.titles[(t.title_count - back) % MOST_TITLES];
        line.at -= line.at > r->text.data && line.at[-1] == '#';
        if (!fv_check_skipped(r, line, __builtin_ctzll(t.numbers), error))
            return false;
    }
    bool has_one = __builtin_popcountll(t.numbers) == 1 && r->width <= FV_ROW_CELLS;
    bool is_operand = options->table == FV_TABLE_AS_KERNEL;
    bool is_matrix = is_operand && !t.header;
    const char *name = is_operand && (is_matrix || has_one) ? "" : options->column;
    if (strcasecmp(name, "all") == 0)
        return take_all(&t);
    if (*name)
        return pick_named(&t, name, error);
    r->column = __builtin_ctzll(t.numbers);
    const uint8_t *line_end = end_of_only_line(r);
    if (!check_not_list(r, line_end, error))
        return false;
    if (has_one)
        return options->table == FV_TABLE_ANY_COLUMN || check_not_index(&t, error);
    if ((line_end && take_as_row(r, line_end)) || options->table == FV_TABLE_ANY_COLUMN)
        return true;
    return is_matrix ? take_all(&t) : refuse_several(&t, error);
}
