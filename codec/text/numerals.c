#include "codec/text/numerals.h"

#include "codec/bytes.h"
#include "codec/text/decimal.h"

#include <math.h>

#define EVIDENCE_BYTES (128 * FV_KIB)

static bool word_value(FvBytes cell, double *value)
{
    bool is_negative = FV_HAS_MARK(cell, 0, "-");
    cell = fv_bytes_from(cell, is_negative || FV_HAS_MARK(cell, 0, "+"));
    *value = NAN;
    if (fv_cell_is_any(cell, "nan na n/a #n/a null none "))
        return cell.size != 2 || !FV_HAS_MARK(cell, 0, "Na"); /* which is sodium */
    *value = is_negative ? -INFINITY : INFINITY;
    return fv_cell_is_any(cell, "inf infinity ");
}

/* The next character, with the typographer's minus and spaces and East Asian wide forms made plain.
 */
static char take_plain(FvBytes *text)
{
    static const struct {
        const char *bytes;
        char plain;
    } forms[] = {{"\xe2\x88\x92", '-'}, {"\xe2\x80\x93", '-'}, {"\xc2\xa0", ' '},
                 {"\xe2\x80\xaf", ' '}, {"\xe2\x80\x89", ' '}, {"\xa0", ' '},
                 {"\xe2\x80\x99", '\''}};
    char plain = (char)*text->data;
    size_t size = 1;
    for (int i = 0; i < FV_COUNT(forms) && *text->data > 127; i++)
        if (fv_bytes_match(*text, 0, forms[i].bytes, strlen(forms[i].bytes))) {
            plain = forms[i].plain;
            size = strlen(forms[i].bytes);
        }
    if (FV_HAS_MARK(*text, 0, "\xef\xbc") && text->size > 2) {
        plain = (char)(text->data[2] - 0x60);
        size = 3;
    }
    *text = fv_bytes_from(*text, size);
    return plain;
}

/* Drops the marks between thousands where they stand as such marks do, and gives the new size. */
static size_t ungroup(char *text, size_t size, FvMarks marks)
{
    char other = marks.decimal == '.' ? ',' : '.';
    size_t sign = text[0] == '-' || text[0] == '+', lead = strspn(text + sign, "0123456789");
    size_t at = sign + lead;
    char mark = text[at];
    if (lead < 1 || lead > 3 || text[sign] == '0' ||
        (mark != ' ' && mark != '\'' && (mark != other || !marks.grouped)))
        return size;
    for (; text[at] == mark && strspn(text + at + 1, "0123456789") == 3; at += 3, size--)
        memmove(text + at, text + at + 1, size - at);
    return size;
}

static bool scan_all(FvBytes text, char mark, double *value)
{
    return text.size && text.data[text.size - 1] != ',' &&
           fv_scan_double(text.data, text.data + text.size, mark, value) == text.data + text.size;
}

bool fv_cell_number(FvBytes cell, FvMarks marks, double *value)
{
    if (scan_all(cell, marks.decimal, value) || word_value(cell, value))
        return true;
    char plain[64];
    size_t size = 0;
    while (cell.size && size < sizeof plain - 1) {
        plain[size] = take_plain(&cell);
        size += size || plain[0] != ' ';
    }
    while (size && plain[size - 1] == ' ')
        size--;
    plain[size] = 0;
    char *exponent = strpbrk(plain, "Dd"); /* Fortran's, unless it may be a label such as 3D1 */
    if (exponent && strpbrk(plain + 1, ".+-"))
        *exponent = 'e';
    size = ungroup(plain, size, marks);
    return !cell.size && scan_all((FvBytes){(uint8_t *)plain, size}, marks.decimal, value);
}

bool fv_is_number(FvBytes cell)
{
    double value;
    return fv_cell_number(cell, (FvMarks){'.', true}, &value) ||
           fv_cell_number(cell, (FvMarks){',', true}, &value);
}

typedef struct {
    char decimal;     /* as the first cell that tells has it */
    FvBytes doubtful; /* the first that reads both ways, such as 1,234 */
} Evidence;

static void weigh(Evidence *evidence, FvBytes cell)
{
    if (!memchr(cell.data, '.', cell.size) && !memchr(cell.data, ',', cell.size))
        return;
    double by_point, by_comma;
    bool point = fv_cell_number(cell, (FvMarks){'.', true}, &by_point);
    bool comma = fv_cell_number(cell, (FvMarks){',', true}, &by_comma);
    if (point != comma && !evidence->decimal)
        evidence->decimal = point ? '.' : ',';
    else if (point && comma && (by_point < by_comma || by_point > by_comma) &&
             !evidence->doubtful.size)
        evidence->doubtful = cell;
}

FvBytes fv_find_marks(FvMarks *marks, FvCursor records, int column, char decimal)
{
    Evidence own = {.decimal = decimal}, others = {0};
    FvCursor head = records;
    head.end = head.at + FV_MIN((size_t)(head.end - head.at), EVIDENCE_BYTES);
    for (int i = 0; head.at < head.end && !own.decimal;) {
        FvBytes cell;
        bool more = fv_take_cell(&head, &cell);
        if (head.at < head.end || head.end == records.end)
            weigh(i == column || column == FV_ALL_COLUMNS ? &own : &others, cell);
        i = more ? i + 1 : 0;
    }
    *marks = (FvMarks){(char)(own.decimal ? own.decimal : others.decimal), true};
    if (marks->decimal)
        return (FvBytes){0};

    /* A point is taken as decimal unless semicolons hint at a country that writes 1.000. */
    char usual = records.delimiter == ';' ? ',' : '.';
    *marks = (FvMarks){usual, false};
    FvBytes cell = own.doubtful;
    bool is_usual = cell.size && memchr(cell.data, usual, cell.size) &&
                    !memchr(records.at, ';', (size_t)(head.end - records.at)) == (usual == '.');
    return is_usual ? (FvBytes){0} : cell;
}

bool fv_refuse_marks(FvBytes cell, FvError *error)
{
    return fv_fail_parameter(error, FV_UNUSABLE, "decimal",
                             "The mark in '%.*s' may separate decimals or thousands. Write all "
                             "numbers alike, or name the file's decimal mark with decimal=point or "
                             "decimal=comma.",
                             FV_QUOTED(cell));
}
