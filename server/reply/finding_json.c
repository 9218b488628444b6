#include "server/reply/finding_json.h"

#include "codec/text/decimal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NUMBER_CHARS = 24, MARKS = 8 /* the most quotes, brackets and the like around a thing */ };

/* Coordinates are whole thousandths, and many, so they go without printf. */
static char *print_thousandths(char *to, int64_t thousandths)
{
    if (thousandths < 0)
        *to++ = '-';
    int64_t size = thousandths < 0 ? -thousandths : thousandths;
    to = fv_print_integer(to, size / 1000);
    *to++ = '.';
    int rest = (int)(size % 1000);
    do {
        *to++ = (char)('0' + rest / 100);
        rest = rest % 100 * 10;
    } while (rest);
    return to;
}

/* A real has a point or an exponent, so that clients read it as one. */
static char *print_number(char *to, FvFindingType type, double value)
{
    if (type == FV_FOUND_FLAG)
        return stpcpy(to, value != 0 ? "true" : "false");
    if (!isfinite(value))
        return stpcpy(to, "null");
    if (type == FV_FOUND_INTEGER && fabs(value) < 0x1p63)
        return fv_print_integer(to, llround(value));
    if (fabs(value) < 1e11 && rint(1000 * value) / 1000 == value)
        return print_thousandths(to, llrint(1000 * value));
    char *end = to + snprintf(to, NUMBER_CHARS, "%.15g", value);
    return strpbrk(to, ".e") ? end : stpcpy(end, ".0");
}

/* Each item of a list is followed by a comma, and this takes the place of the last one's. */
static char *close_with(char *to, char bracket)
{
    to -= to[-1] == ',';
    *to = bracket;
    return to + 1;
}

static char *print_list(char *to, FvFindingType type, const double *values, int count)
{
    *to++ = '[';
    for (int i = 0; i < count; i++) {
        to = print_number(to, type, values[i]);
        *to++ = ',';
    }
    return close_with(to, ']');
}

static char *print_table(char *to, FvFindingType type, const double *values, int rows, int columns)
{
    *to++ = '[';
    for (int i = 0; i < rows; i++, values += columns) {
        to = print_list(to, type, values, columns);
        *to++ = ',';
    }
    return close_with(to, ']');
}

static char *print_key(char *to, const char *name)
{
    *to++ = '"';
    return stpcpy(stpcpy(to, name), "\":");
}

static char *print_record(char *to, const FvFinding *finding, const double *values)
{
    const double *points = finding->values + (size_t)finding->rows * finding->columns;
    const double *end = values + finding->columns;
    *to++ = '{';
    for (const FvField *field = finding->fields; values < end; values += field->columns, field++) {
        to = print_key(to, field->name);
        if (field->type == FV_FOUND_POINTS)
            to = print_table(to, FV_FOUND_REAL, points + 2 * (size_t)values[0], (int)values[1], 2);
        else if (field->columns > 1)
            to = print_list(to, field->type, values, field->columns);
        else
            to = print_number(to, field->type, *values);
        *to++ = ',';
    }
    return close_with(to, '}');
}

char *fv_print_finding(char *to, const FvFinding *finding)
{
    to = print_key(to, finding->name);
    if (finding->type == FV_FOUND_TEXT)
        return to + sprintf(to, "\"%s\"", finding->text);
    if (finding->form == FV_FOUND_SCALAR)
        return print_number(to, finding->type, finding->values[0]);
    if (finding->form == FV_FOUND_LIST)
        return print_list(to, finding->type, finding->values, finding->columns);
    if (finding->form == FV_FOUND_TABLE)
        return print_table(to, finding->type, finding->values, finding->rows, finding->columns);
    *to++ = '[';
    for (int i = 0; i < finding->rows; i++) {
        to = print_record(to, finding, finding->values + (size_t)i * finding->columns);
        *to++ = ',';
    }
    return close_with(to, ']');
}

size_t fv_finding_bound(const FvFinding *finding)
{
    size_t row = (size_t)finding->columns * NUMBER_CHARS + MARKS;
    for (int i = 0; i < finding->field_count; i++)
        row += strlen(finding->fields[i].name) + MARKS;
    return strlen(finding->name) + (finding->text ? strlen(finding->text) : 0) + MARKS +
           finding->rows * row + (size_t)finding->point_count * (2 * NUMBER_CHARS + MARKS);
}
