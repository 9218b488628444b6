#include "server/reply/findings_csv.h"

#include "server/common/text.h"

#include <math.h>

enum { HEADER = -1 };

typedef struct {
    FILE *out;
    int row;        /* or HEADER */
    int point;      /* within that row's polygon, if it has one */
    bool has_cells; /* in the present line */
} Writer;

static FILE *next_cell(Writer *writer)
{
    if (writer->has_cells)
        fputc(',', writer->out);
    writer->has_cells = true;
    return writer->out;
}

static void put_value(Writer *writer, FvFindingType type, double value)
{
    if (type == FV_FOUND_FLAG)
        fputs(value != 0 ? "true" : "false", next_cell(writer));
    else
        fprintf(next_cell(writer), "%.15g", isnan(value) ? NAN : value); /* never "-nan" */
}

/* Of one among `count` numbers that share a name. A place is a point or a box, in 2-D or 3-D. */
static void put_title(Writer *writer, const char *name, int index, int count, bool is_coordinate)
{
    static const char *const flat[] = {"x", "y", "width", "height"};
    static const char *const solid[] = {"x", "y", "z", "width", "height", "depth"};
    if (count == 1)
        fputs(name, next_cell(writer));
    else if (is_coordinate)
        fprintf(next_cell(writer), "%s_%s", name, (count % 3 ? flat : solid)[index]);
    else
        fprintf(next_cell(writer), "%s_%d", name, index);
}

/* The column that says how many points a record has, or 0 where the records have none. */
static int point_count_column(const FvFinding *finding)
{
    for (int i = 0, column = 0; i < finding->field_count; column += finding->fields[i++].columns)
        if (finding->fields[i].type == FV_FOUND_POINTS)
            return column + 1;
    return 0;
}

static int line_count(const FvFinding *finding, int row)
{
    int column = row == HEADER ? 0 : point_count_column(finding);
    return column ? (int)finding->values[(size_t)row * finding->columns + column] : 1;
}

static void put_record(Writer *writer, const FvFinding *finding)
{
    const double *points = finding->values + (size_t)finding->rows * finding->columns;
    const double *values = finding->values + (size_t)FV_MAX(writer->row, 0) * finding->columns;
    const double *end = values + finding->columns;
    for (const FvField *field = finding->fields; values < end; values += field->columns, field++) {
        for (int i = 0; i < field->columns; i++) {
            if (writer->row == HEADER)
                put_title(writer, field->name, i, field->columns,
                          field->type != FV_FOUND_BY_CHANNEL);
            else if (field->type == FV_FOUND_POINTS)
                put_value(writer, FV_FOUND_REAL, points[2 * ((size_t)*values + writer->point) + i]);
            else
                put_value(writer, field->type, values[i]);
        }
    }
}

static void put_columns(Writer *writer, const FvFinding *finding)
{
    for (int i = 0; i < FV_MAX(finding->rows, 1); i++) {
        if (writer->row == HEADER)
            put_title(writer, finding->name, i, FV_MAX(finding->rows, 1), false);
        else if (finding->type == FV_FOUND_TEXT)
            fprintf(next_cell(writer), "\"%s\"", finding->text);
        else
            put_value(writer, finding->type,
                      finding->values[(size_t)i * finding->columns + writer->row]);
    }
}

static int row_count(const FvFinding *finding)
{
    if (finding->form == FV_FOUND_SCALAR)
        return 1;
    return finding->form == FV_FOUND_RECORDS ? finding->rows : finding->columns;
}

static void put_line(Writer *writer, const FvFindings *findings, const FvFinding *leader,
                     FvPageLabel page)
{
    writer->has_cells = false;
    bool is_header = writer->row == HEADER;
    if (page.name && is_header)
        fputs(page.name, next_cell(writer));
    else if (page.name)
        fprintf(next_cell(writer), "%d", page.number);
    if (leader->form == FV_FOUND_LIST || leader->form == FV_FOUND_TABLE ||
        point_count_column(leader))
        fprintf(next_cell(writer), is_header ? "index" : "%d", writer->row);
    for (const FvFinding *finding = leader; finding < findings->items + findings->count; finding++)
        if (finding->step == leader->step && finding->form == leader->form &&
            row_count(finding) == row_count(leader))
            (leader->form == FV_FOUND_RECORDS ? put_record : put_columns)(writer, finding);
    fputc('\n', writer->out);
}

char *fv_findings_as_csv(const FvFindings *findings, int step, FvPageLabel page)
{
    const FvFinding *leader = NULL;
    for (int i = 0; i < findings->count; i++)
        if (findings->items[i].step == step && (!leader || findings->items[i].form > leader->form))
            leader = &findings->items[i];
    FvMemstream memstream;
    Writer writer = {fv_memstream_open(&memstream), .row = page.number > 0 ? 0 : HEADER};
    for (; writer.out && leader && writer.row < row_count(leader); writer.row++) {
        for (writer.point = 0; writer.point < line_count(leader, writer.row); writer.point++)
            put_line(&writer, findings, leader, page);
    }
    return fv_memstream_close(&memstream, true);
}
