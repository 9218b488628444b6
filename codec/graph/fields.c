#include "codec/graph/fields.h"

#include "codec/bytes.h"
#include "codec/text/decimal.h"
#include "codec/text/tokens.h"
#include "graph/graph.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

static bool is_one_of(uint8_t c, const char *set)
{
    while (*set && *set != (char)c)
        set++;
    return *set != '\0';
}

static FvBytes trimmed(FvBytes text)
{
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    while (text.size && isspace(*text.data))
        text = fv_bytes_from(text, 1);
    return text;
}

FvBytes fv_take_graph_line(FvBytes *text, uint8_t newline)
{
    const uint8_t *end = memchr(text->data, newline, text->size);
    FvBytes line = {text->data, end ? (size_t)(end - text->data) : text->size};
    *text = fv_bytes_from(*text, line.size + 1);
    return line;
}

/* After a number, the next mark separates, so that a later comma can be a decimal one. Among words
 * it is the first that stands outside quotes, since they may have spaces. */
char fv_find_separator(FvBytes line)
{
    line = trimmed(line);
    bool quoted = false, is_number = true, has_ended = false;
    for (size_t i = 0; i < line.size; i++) {
        uint8_t c = line.data[i];
        quoted ^= c == '"';
        if (!quoted && is_one_of(c, ",;|\t"))
            return (char)c;
        if (is_number && has_ended && c != ' ')
            break;
        has_ended = !quoted && c == ' ';
        is_number &= isdigit(c) || is_one_of(c, "\" .+-") || (i > 0 && (c | ' ') == 'e');
    }
    return ' ';
}

/* NetworkX ends a line with a dictionary, which is one field. */
static FvBytes take_field(FvBytes *line, char separator)
{
    bool is_dictionary = FV_HAS_MARK(*line, 0, "{'") || FV_HAS_MARK(*line, 0, "{}");
    size_t size = is_dictionary ? line->size : 0;
    for (bool quoted = false; size < line->size; size++) {
        uint8_t c = line->data[size];
        quoted ^= c == '"';
        if (!quoted && (separator == ' ' ? isspace(c) : c == (uint8_t)separator))
            break;
    }
    FvBytes field = trimmed((FvBytes){line->data, size});
    *line = fv_bytes_from(*line, size + 1);
    if (separator == ' ')
        *line = trimmed(*line);
    if (field.size >= 2 && field.data[0] == '"' && field.data[field.size - 1] == '"')
        field = trimmed((FvBytes){field.data + 1, field.size - 2});
    return field;
}

/* A spreadsheet may put one in quotes, and writes its own errors with a # too. */
static bool is_comment(FvBytes text)
{
    static const char *const errors[] = {"N/A",   "DIV/0!", "REF!", "VALUE!",
                                         "NAME?", "NUM!",   "NULL!"};
    text = fv_bytes_from(text, FV_HAS_MARK(text, 0, "\""));
    for (int i = 0; i < FV_COUNT(errors); i++)
        if (FV_HAS_MARK(text, 0, "#") && fv_bytes_match(text, 1, errors[i], strlen(errors[i])))
            return false;
    return text.size && (is_one_of(*text.data, "#%\x1a") || FV_HAS_MARK(text, 0, "//"));
}

static void split(FvFields *fields, FvBytes line, char separator, bool has_comments)
{
    if (separator == ' ' || !separator || !line.size || !memchr(line.data, separator, line.size)) {
        separator = fv_find_separator(line);
        if (separator == '\t')
            separator = ' ';
    }
    fields->count = fields->cells = 0;
    fields->separator = separator;
    if (separator == ' ')
        line = trimmed(line);
    while (line.size && fields->cells < FV_MAX_FIELDS) {
        if (has_comments && (fields->cells == 0 || separator == ' ') && is_comment(trimmed(line)))
            break;
        FvBytes field = fields->items[fields->cells++] = take_field(&line, fields->separator);
        if (field.size)
            fields->count = fields->cells;
    }
}

void fv_split_fields(FvFields *fields, FvBytes line, char separator)
{
    split(fields, line, separator, true);
}

void fv_split_comment(FvFields *fields, FvBytes line, char separator)
{
    while (fv_text_take(&line, "#") || fv_text_take(&line, "%") || fv_text_take(&line, "/"))
        ;
    split(fields, line, separator, false);
}

FvBytes fv_field(const FvFields *fields, int index)
{
    return index >= 0 && index < fields->count ? fields->items[index] : (FvBytes){0};
}

bool fv_field_is(FvBytes field, const char *words)
{
    for (const char *end; (end = strchr(words, ' ')); words = end + 1)
        if (field.size && (size_t)(end - words) == field.size &&
            strncasecmp(words, (const char *)field.data, field.size) == 0)
            return true;
    return false;
}

bool fv_field_is_not_finite(FvBytes field)
{
    return fv_field_is(field, "nan na n/a #n/a null none inf -inf infinity -infinity ");
}

bool fv_field_number(FvBytes field, double *value)
{
    uint8_t text[400];
    if (field.size == 0 || field.size > sizeof text)
        return false;
    for (size_t i = 0; i < field.size; i++)
        text[i] = field.data[i] == ',' ? '.' : (field.data[i] | ' ') == 'd' ? 'e' : field.data[i];
    return fv_scan_double(text, text + field.size, '.', value) == text + field.size;
}

bool fv_field_whole(FvBytes field, uint64_t *value)
{
    size_t digits = 0;
    for (*value = 0; digits < field.size && isdigit(field.data[digits]); digits++)
        *value = FV_MIN(*value, FV_MAX_VERTEX_ID) * 10 + (field.data[digits] - '0');
    if (digits == 0 || digits < field.size) {
        double number;
        if (!fv_field_number(field, &number) || memchr(field.data, ',', field.size) || number < 0 ||
            number != floor(number))
            return false;
        *value = (uint64_t)FV_MIN(number, 0x1p60);
    }
    *value = *value > FV_MAX_VERTEX_ID ? UINT64_MAX : *value;
    return true;
}
