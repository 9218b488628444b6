#include "codec/text/cells.h"

#include "codec/bytes.h"

#include <ctype.h>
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
    for (; c->end - at >= 8; at += 8) {
        uint64_t word = fv_le64(at);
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

/* In any language, they are capitals that end in ! or ?, but for "not available". */
bool fv_is_spreadsheet_error(FvBytes text)
{
    size_t end = 1;
    while (end < text.size && (isupper(text.data[end]) || text.data[end] > 127 ||
                               text.data[end] == '/' || text.data[end] == '0'))
        end++;
    return FV_HAS_MARK(text, 0, "#") && end > 1 &&
           (FV_HAS_MARK(text, end, "!") || FV_HAS_MARK(text, end, "?") ||
            fv_cell_is_any((FvBytes){text.data, end}, "#n/a #n/d #n/b #nv "));
}

static __attribute__((noinline)) FvRecord take_any_record(FvCursor *cursor, int column)
{
    FvRecord record = {*cursor, 0, 0, {cursor->at, 0}};
    int index = 0;
    for (bool more = true; more; index += index < INT32_MAX - 1) {
        FvBytes cell;
        more = fv_take_cell(cursor, &cell);
        if (index == column)
            record.at = cell;
        if (cell.size)
            record.cells = index + 1;
    }
    record.width = index;
    /* pandas writes a lone NaN as "". */
    FvBytes line = {record.start.at, (size_t)(cursor->at - record.start.at)};
    if (cursor->is_list || (index == 1 && FV_HAS_MARK(line, 0, "\"\"")))
        record.cells = 1;
    else if (FV_HAS_MARK(line, 0, "#") && !fv_is_spreadsheet_error(line))
        record.cells = record.width = 0;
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
    return (FvRecord){{first, c->end, c->delimiter, c->is_list}, 1, 1, {first, size}};
}

bool fv_cell_is(FvBytes cell, const char *word)
{
    return cell.size == strlen(word) &&
           (!cell.size || strncasecmp((const char *)cell.data, word, cell.size) == 0);
}

bool fv_cell_is_any(FvBytes cell, const char *words)
{
    for (const char *end; cell.size && (end = strchr(words, ' ')); words = end + 1)
        if ((size_t)(end - words) == cell.size &&
            strncasecmp(words, (const char *)cell.data, cell.size) == 0)
            return true;
    return false;
}

bool fv_labels_totals(FvBytes cell)
{
    cell.size -= cell.size && cell.data[cell.size - 1] == ':';
    return fv_cell_is(cell, "grand total") ||
           fv_cell_is_any(cell, "total totals sum summe gesamt mean average avg ");
}

void fv_split_row(FvRow *row, FvCursor cursor)
{
    row->count = row->width = 0;
    for (bool more = true; more && row->width < FV_ROW_CELLS;) {
        more = fv_take_cell(&cursor, &row->cells[row->width]);
        if (row->cells[row->width++].size)
            row->count = row->width;
    }
}

FvBytes fv_row_cell(const FvRow *row, int index)
{
    return index >= 0 && index < row->count ? row->cells[index] : (FvBytes){0};
}

FvBytes fv_next_line(FvBytes *text)
{
    FvCursor cursor = fv_cursor(*text, '\n');
    FvBytes line = {text->data, (size_t)(end_of_cell(&cursor, cursor.at) - cursor.at)};
    *text = fv_bytes_from(*text, line.size + 1 + FV_HAS_MARK(*text, line.size, "\r\n"));
    return line;
}

size_t fv_line_of(FvBytes text, const uint8_t *at)
{
    size_t line = 1;
    for (const uint8_t *p = text.data; p < at; p++)
        line += *p == '\n' || (*p == '\r' && (p + 1 == text.data + text.size || p[1] != '\n'));
    return line;
}
