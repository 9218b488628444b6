#include "codec/text/cells.h"

#include "codec/bytes.h"
#include "codec/text/decimal.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

static bool ends_line(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static bool is_blank(const FvCursor *c, uint8_t byte)
{
    return byte == ' ' || (byte == '\t' && c->delimiter != '\t') || (c->is_list && ends_line(byte));
}

static const uint8_t *past_blanks(const FvCursor *c, const uint8_t *at)
{
    while (at < c->end && *at <= ' ' && is_blank(c, *at))
        at++;
    return at;
}

/* The lowest set bit lies in the first byte that equals `byte`. */
static uint64_t matches(uint64_t word, uint8_t byte)
{
    const uint64_t ones = UINT64_MAX / 255, difference = word ^ ones * byte;
    return (difference - ones) & ~difference & ones << 7;
}

static inline const uint8_t *end_of_cell(const FvCursor *c, const uint8_t *at)
{
    uint8_t stop = (uint8_t)c->delimiter, tab = stop == ' ' ? '\t' : stop;
    uint8_t feed = c->is_list ? stop : '\n', back = c->is_list ? stop : '\r';
    for (uint64_t word; !FV_HOST_IS_BIG_ENDIAN && c->end - at >= 8; at += 8) {
        memcpy(&word, at, sizeof word);
        word = matches(word, stop) | matches(word, tab) | matches(word, feed) | matches(word, back);
        if (word)
            return at + __builtin_ctzll(word) / 8;
    }
    while (at < c->end && *at != stop && *at != tab && *at != feed && *at != back)
        at++;
    return at;
}

/* The quote that closes the one at `at`, or NULL. */
static const uint8_t *closing_quote(const uint8_t *at, const uint8_t *end)
{
    for (;; at++) {
        at = memchr(at + 1, '"', (size_t)(end - at - 1));
        if (!at || at + 1 == end || at[1] != '"')
            return at;
    }
}

static FvBytes trimmed(const FvCursor *c, const uint8_t *first, const uint8_t *end)
{
    while (first < end && is_blank(c, *first))
        first++;
    while (first < end && is_blank(c, end[-1]))
        end--;
    return (FvBytes){first, (size_t)(end - first)};
}

bool fv_take_cell(FvCursor *c, FvBytes *cell)
{
    const uint8_t *first = past_blanks(c, c->at);
    const uint8_t *quote = first < c->end && *first == '"' ? closing_quote(first, c->end) : NULL;
    const uint8_t *end = end_of_cell(c, quote ? quote : first);
    *cell = trimmed(c, first, end);
    if (quote && quote + 1 == cell->data + cell->size)
        *cell = trimmed(c, first + 1, quote);

    c->at = c->delimiter == ' ' ? past_blanks(c, end) : end;
    if (c->at == c->end)
        return false;
    if (ends_line(*c->at)) {
        c->at += *c->at == '\r' && c->at + 1 < c->end && c->at[1] == '\n' ? 2 : 1;
        return false;
    }
    c->at += c->delimiter != ' ';
    return !c->is_list;
}

/* "#N/A" and its kin are a spreadsheet's values. */
static bool is_comment(FvBytes line)
{
    return FV_HAS_MARK(line, 0, "#") &&
           !(line.size > 2 && isupper(line.data[1]) && !islower(line.data[2]));
}

static __attribute__((noinline)) FvRecord take_any_record(FvCursor *cursor, int column)
{
    FvRecord record = {*cursor, 0, {cursor->at, 0}};
    int index = 0;
    for (bool more = true; more; index += index < INT32_MAX - 1) {
        FvBytes cell;
        more = fv_take_cell(cursor, &cell);
        if (index == column)
            record.at = cell;
        if (cell.size)
            record.cells = index + 1;
    }
    /* pandas writes a lone NaN as "". */
    FvBytes line = {record.start.at, (size_t)(cursor->at - record.start.at)};
    if (cursor->is_list || (index == 1 && FV_HAS_MARK(line, 0, "\"\"")))
        record.cells = 1;
    else if (is_comment(line))
        record.cells = 0;
    return record;
}

/* Most records of a long file are a lone number, which needs none of that care. */
FvRecord fv_take_record(FvCursor *c, int column)
{
    const uint8_t *first = c->at;
    if (column > 0 || first == c->end || *first < '+' || *first > '9' || *first == ',')
        return take_any_record(c, column);
    const uint8_t *end = end_of_cell(c, first);
    if (c->end - end < 2 || end[-1] <= ' ' || (c->is_list ? *end != ',' : !ends_line(*end)))
        return take_any_record(c, column);
    c->at = end + 1 + (end[0] == '\r' && end[1] == '\n');
    size_t size = column == 0 ? (size_t)(end - first) : 0;
    return (FvRecord){{first, c->end, c->delimiter, c->is_list}, 1, {first, size}};
}

bool fv_cell_is(FvBytes cell, const char *word)
{
    return cell.size == strlen(word) &&
           (!cell.size || strncasecmp((const char *)cell.data, word, cell.size) == 0);
}

static bool word_value(FvBytes cell, float *value)
{
    static const char *const missing[] = {"nan", "na", "n/a", "#n/a", "null", "none"};
    bool is_negative = FV_HAS_MARK(cell, 0, "-");
    cell = fv_bytes_from(cell, is_negative || FV_HAS_MARK(cell, 0, "+"));
    *value = NAN;
    for (int i = 0; i < FV_COUNT(missing); i++)
        if (fv_cell_is(cell, missing[i]))
            return cell.size != 2 || !FV_HAS_MARK(cell, 0, "Na"); /* which is sodium */
    *value = is_negative ? -INFINITY : INFINITY;
    return fv_cell_is(cell, "inf") || fv_cell_is(cell, "infinity");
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

static bool parse_float(FvBytes text, char mark, float *value)
{
    double number = 0;
    const uint8_t *end = text.size ? text.data + text.size : NULL;
    bool is_number = end && end[-1] != ',' && fv_scan_double(text.data, end, mark, &number) == end;
    *value = (float)number;
    return is_number && isfinite(*value);
}

bool fv_cell_number(FvBytes cell, FvMarks marks, float *value)
{
    if (parse_float(cell, marks.decimal, value) || word_value(cell, value))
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
    size = ungroup(plain, size, marks);
    return !cell.size && parse_float((FvBytes){(uint8_t *)plain, size}, marks.decimal, value);
}

bool fv_is_number(FvBytes cell)
{
    float value;
    return fv_cell_number(cell, (FvMarks){'.', true}, &value) ||
           fv_cell_number(cell, (FvMarks){',', true}, &value);
}

size_t fv_line_of(FvBytes text, const uint8_t *at)
{
    size_t line = 1;
    for (const uint8_t *p = text.data; p < at; p++)
        line += *p == '\n' || (*p == '\r' && (p + 1 == text.data + text.size || p[1] != '\n'));
    return line;
}
