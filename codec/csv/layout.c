#include "codec/csv/layout.h"

#include "codec/bytes.h"
#include "codec/csv/table.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static void list_columns(const FvCsvTable *t, char *list, size_t capacity)
{
    size_t used = (size_t)snprintf(list, capacity, "0 to %d", t->records->width - 1);
    for (int i = 0; t->header && i < t->records->width && used + 50 < capacity; i++)
        used += (size_t)snprintf(list + used, capacity - used, "%s'%.*s'", i ? ", " : ", or ",
                                 FV_QUOTED(fv_cell_at(*t->header, i)));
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
static bool check_names(const FvCsvTable *t, FvCursor line, FvError *error)
{
    const FvRecords *r = t->records;
    int names = fv_cell_count(line);
    bool has_nameless = names < FV_MIN(t->typical_cells, FV_ROW_CELLS) && t->numbers >> names;
    bool has_spare = line.delimiter == ' ' && names > t->typical_cells;
    return (!has_nameless && !has_spare) ||
           fv_fail_parameter(error, FV_UNUSABLE, "column",
                             "Line %zu has %d names, and the rows have %d cells. Give each column "
                             "one name, or give column= its number, from 0.",
                             fv_line_of(r->text, line.at), names, t->typical_cells);
}

/* A line between the names and the table gives units. With numbers, it may be a damaged row. */
static bool check_units(const FvCsvTable *t, int count, FvError *error)
{
    for (int back = count; back > 0; back--) {
        FvCursor line = t->titles[(t->title_count - back) % FV_MOST_TITLES];
        bool is_comment = line.at[-1] == '#';
        for (int i = 0; i < FV_ROW_CELLS && !is_comment; i++)
            if (t->numbers >> i & 1 && fv_is_number(fv_cell_at(line, i)))
                return fv_fail(error, FV_UNUSABLE,
                               "Line %zu has text among its numbers. If it is a sample, write nan "
                               "for the text; if not, remove the line.",
                               fv_line_of(t->records->text, line.at));
    }
    return true;
}

static bool pick_named(FvCsvTable *t, const char *name, FvError *error)
{
    FvRecords *r = t->records;
    for (int back = 1; back <= FV_MIN(t->title_count, FV_MOST_TITLES); back++) {
        FvCursor line = t->titles[(t->title_count - back) % FV_MOST_TITLES];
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

static bool refuse_several(const FvCsvTable *t, FvError *error)
{
    const FvRecords *r = t->records;
    char list[300];
    list_columns(t, list, sizeof list);
    FvCursor cursor = r->body;
    cursor.delimiter = ';';
    bool may_be_one = r->body.delimiter == ',' && fv_is_number(fv_cell_at(cursor, 0));
    return fv_fail_parameter(error, FV_UNUSABLE, "column",
                             "Line %zu has several numbers. Give column= one of %s; or column=all "
                             "to read the table as an image%s.",
                             fv_line_of(r->text, r->body.at), list,
                             may_be_one ? "; or decimal=comma if each line is one number" : "");
}

/* As in pandas's table of True and False, whose only numbers count its rows. */
static bool check_not_index(const FvCsvTable *t, FvError *error)
{
    const FvRecords *r = t->records;
    bool is_index = t->numbers == 1 && t->header && fv_cell_count(*t->header) > 1 &&
                    !fv_cell_at(*t->header, 0).size;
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
           !fv_is_date_or_time(cell) &&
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
    bool closes = fv_begins_with_digit(last) && !fv_is_number(last);
    for (int i = 0; i < r->column && (is_one_line || closes); i++)
        if (ends_in_number(fv_row_cell(&row, i), is_one_line ? "[({=:" : "[({"))
            return fv_fail(error, FV_UNUSABLE,
                           "Line %zu has a number within '%.*s'. Send the numbers alone, or JSON "
                           "with nothing before its brackets.",
                           fv_line_of(r->text, r->body.at), FV_QUOTED(fv_row_cell(&row, i)));
    return true;
}

/* A failed download, saved under the image's name, often reads "404 page not found". */
static bool check_not_sentence(const FvRecords *r, FvError *error)
{
    FvRow row;
    fv_split_row(&row, r->body);
    int words = 0;
    for (int i = 0; i < row.count; i++) {
        FvBytes cell = fv_row_cell(&row, i);
        words += i != r->column && cell.size && isalpha(cell.data[0]);
    }
    return words < 2 ||
           fv_fail(
               error, FV_UNSUPPORTED,
               "The body is text with one number among the words of line %zu, and neither an "
               "image nor a table. If it is a table of one row, give column= its number, from 0.",
               fv_line_of(r->text, r->body.at));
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

static bool take_all(const FvCsvTable *t)
{
    FvRecords *r = t->records;
    r->column = FV_ALL_COLUMNS;
    r->first_column = __builtin_ctzll(t->numbers);
    if (r->width > FV_ROW_CELLS) /* the sample may have cut the row short */
        r->width = fv_cell_count(r->body);
    r->width = FV_MAX(r->width, r->first_column + 1);
    return true;
}

bool fv_lay_out(FvRecords *r, const FvSample *sample, const FvReadOptions *options,
                const char **warning, FvError *error)
{
    FvCsvTable t = {.records = r};
    fv_find_table(&t, sample, options->has_header);
    *warning = t.warning;
    if (t.is_in_doubt && options->table != FV_TABLE_ANY_COLUMN)
        return fv_fail_parameter(error, FV_UNUSABLE, "header",
                                 "Line %zu is unlike the rows below it, and may be the header that "
                                 "pandas writes over columns without names. Add header=true if it "
                                 "is, or header=false if it is a sample.",
                                 fv_line_of(r->text, r->body.at));
    for (int back = FV_MIN(t.title_count, FV_MOST_TITLES); back > 0; back--) {
        FvCursor line = t.titles[(t.title_count - back) % FV_MOST_TITLES];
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
    if (has_one && options->table == FV_TABLE_ANY_COLUMN)
        return true;
    bool may_be_prose = line_end && (!t.header || r->body.delimiter == ' ');
    if (has_one)
        return check_not_index(&t, error) && (!may_be_prose || check_not_sentence(r, error));
    if ((line_end && take_as_row(r, line_end)) || options->table == FV_TABLE_ANY_COLUMN)
        return true;
    return is_matrix ? take_all(&t) : refuse_several(&t, error);
}
