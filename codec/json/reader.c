/* Reads a JSON array of numbers, of rows of them, or of objects that hold one, which may itself be
 * a member of an object. A tree of values would take twenty times the memory of the floats, so this
 * only finds where the numbers lie. A flat array is then a list of cells, and read on all cores. */
#include "codec/bytes.h"
#include "codec/text/array_reader.h"
#include "codec/text/tokens.h"

#include <ctype.h>
#include <strings.h>

typedef struct {
    FvArrayText text;
    FvBytes rows; /* an array of arrays or objects; empty for a flat one */
    int width;    /* of each row */
    int column;   /* or FV_ALL_COLUMNS */
} Json;

/* Goes through the members of an object, or the elements of an array. */
typedef struct {
    FvBytes rest, key, value;
    bool is_object;
    int count;
    const uint8_t *fault;
} Walk;

static size_t string_size(FvBytes text)
{
    for (size_t i = 1; i < text.size; i += text.data[i] == '\\' ? 2 : 1)
        if (text.data[i] == '"')
            return i + 1;
    return 0;
}

static bool is_container(FvBytes value)
{
    return FV_HAS_MARK(value, 0, "[") || FV_HAS_MARK(value, 0, "{");
}

/* Of the value that `text` begins with; 0 if there is none, or it never ends. */
static size_t value_size(FvBytes text)
{
    size_t i = 0;
    if (FV_HAS_MARK(text, 0, "\""))
        return string_size(text);
    if (!is_container(text)) {
        while (i < text.size && !isspace(text.data[i]) && !strchr(",:]}", text.data[i]))
            i++;
        return i;
    }
    for (size_t depth = 0; i < text.size; i++) {
        uint8_t folded = text.data[i] | ' '; /* brackets become braces */
        if (text.data[i] == '"') {
            size_t size = string_size(fv_bytes_from(text, i));
            i += size ? size - 1 : text.size;
        } else if (folded == '{') {
            depth++;
        } else if (folded == '}' && --depth == 0) {
            return text.data[i] == text.data[0] + 2 ? i + 1 : 0;
        }
    }
    return 0;
}

static bool take_value(FvBytes *text, FvBytes *value)
{
    fv_text_skip_space(text);
    *value = (FvBytes){text->data, value_size(*text)};
    *text = fv_bytes_from(*text, value->size);
    return value->size > 0;
}

static FvBytes inside(FvBytes value)
{
    return (FvBytes){value.data + 1, value.size - 2};
}

static FvBytes unquoted(FvBytes value)
{
    return FV_HAS_MARK(value, 0, "\"") ? inside(value) : value;
}

static Walk walk_of(FvBytes container)
{
    return (Walk){.rest = inside(container), .is_object = container.data[0] == '{'};
}

static bool step(Walk *w)
{
    bool is_parted = w->count == 0 || fv_text_take(&w->rest, ",");
    fv_text_skip_space(&w->rest);
    if (w->rest.size == 0)
        return false;
    const uint8_t *at = w->rest.data;
    if (!is_parted ||
        (w->is_object && !(take_value(&w->rest, &w->key) && fv_text_take(&w->rest, ":"))) ||
        !take_value(&w->rest, &w->value)) {
        w->fault = at;
        return false;
    }
    w->count += w->count < INT32_MAX;
    return true;
}

static bool refuse(const FvInput *input, const uint8_t *at, const char *problem, FvError *error)
{
    const Json *json = input->state;
    return fv_fail(error, FV_UNUSABLE,
                   "The JSON at line %zu %s. Send an array such as [1, 2.5] or [[1, 2], [3, 4]].",
                   fv_line_of(json->text.records.text, at), problem);
}

static bool ended_well(const FvInput *input, const Walk *w, FvError *error)
{
    return !w->fault || refuse(input, w->fault, "is not well formed", error);
}

/* The member that `column` names. Otherwise "values", or the only array or number there is. */
static bool pick_member(const FvInput *input, FvBytes object, bool wants_array, FvBytes *value,
                        FvError *error)
{
    const char *name = input->options.column;
    int named = 0, fitting = 0;
    FvBytes first_key = {0};
    Walk w = walk_of(object);
    while (step(&w)) {
        bool fits = wants_array ? w.value.data[0] == '[' : fv_is_number(unquoted(w.value));
        bool is_named = fv_cell_is(unquoted(w.key), *name ? name : "values");
        if (fits && (is_named || !named))
            *value = w.value;
        first_key = fits && !fitting ? unquoted(w.key) : first_key;
        named += fits && is_named;
        fitting += fits;
    }
    if (!ended_well(input, &w, error))
        return false;
    if (named == 1 || (fitting == 1 && (wants_array || !*name)) ||
        (fitting && input->options.table == FV_TABLE_ANY_COLUMN))
        return true;
    if (fitting == 0)
        return refuse(input, object.data, "is an object without numbers to read", error);
    const Json *json = input->state;
    return fv_fail_parameter(error, FV_UNUSABLE, "column",
                             "The object at line %zu has %d %s%s. Pick one by its key, as with "
                             "column=%.*s.",
                             fv_line_of(json->text.records.text, object.data), fitting,
                             wants_array ? "arrays" : "numbers",
                             *name ? ", and not just one of the name that column gives" : "",
                             FV_QUOTED(first_key));
}

static bool parse_number(FvInput *input, FvBytes value, float **values, FvError *error)
{
    Json *json = input->state;
    return fv_parse_sample(unquoted(value), json->text.records.marks, (*values)++,
                           &input->rounding) ||
           fv_refuse_cell(json->text.records.text, unquoted(value), error);
}

static bool parse_row(FvInput *input, FvBytes row, float **values, FvError *error)
{
    const Json *json = input->state;
    if (row.data[0] != (json->width ? '[' : '{'))
        return refuse(input, row.data, "is not a row like the first", error);
    if (!json->width)
        return pick_member(input, row, false, &row, error) &&
               parse_number(input, row, values, error);
    Walk w = walk_of(row);
    while (step(&w) && w.count <= json->width)
        if ((json->column == FV_ALL_COLUMNS || json->column == w.count - 1) &&
            !parse_number(input, w.value, values, error))
            return false;
    return ended_well(input, &w, error) &&
           (w.count == json->width ||
            refuse(input, row.data, "is a row of another length than the first", error));
}

static bool count(const FvInput *input, FvBytes array, int *length, FvError *error)
{
    Walk w = walk_of(array);
    while (step(&w))
        continue;
    *length = w.count;
    return ended_well(input, &w, error) &&
           (w.count > 0 || refuse(input, array.data, "is an empty array", error));
}

/* `is_key` says that `column` may have served to pick the array from an object. */
static bool open_rows(FvInput *input, FvBytes array, bool is_key, FvError *error)
{
    Json *json = input->state;
    Walk first = walk_of(array);
    int rows = 0;
    json->rows = array;
    if (!count(input, array, &rows, error) || !step(&first) ||
        (first.value.data[0] == '[' && !count(input, first.value, &json->width, error)))
        return false;
    const char *name = input->options.table == FV_TABLE_AS_KERNEL ? "" : input->options.column;
    json->column = fv_column_number(name);
    bool is_unknown = json->column < 0 && *name && !is_key && strcasecmp(name, "all") != 0;
    if (json->width && (is_unknown || json->column >= json->width))
        return fv_fail_parameter(error, FV_UNUSABLE, "column",
                                 "The rows have no column '%s'. Give one of 0 to %d.", name,
                                 json->width - 1);
    if (json->width && json->column == FV_ALL_COLUMNS)
        return fv_input_describe(input, json->width, rows, 1, FV_F32, error);
    if (!fv_input_describe(input, rows, 1, 1, FV_F32, error))
        return false;
    input->stored.kind = FV_SIGNAL;
    return true;
}

/* Without the slow search for the matching bracket, where the text can be nothing else. */
static bool take_document(FvBytes text, FvBytes *value)
{
    fv_text_skip_space(&text);
    while (text.size && isspace(text.data[text.size - 1]))
        text.size--;
    *value = text;
    return text.size >= 2 && is_container(text) && text.data[text.size - 1] == text.data[0] + 2;
}

static bool open_json(FvInput *input, FvError *error)
{
    FvRecords *records = &((Json *)input->state)->text.records;
    FvBytes array;
    if (!fv_array_begin(input, error))
        return false;
    if (!take_document(records->text, &array))
        return refuse(input, records->text.data + records->text.size,
                      "does not end with its closing bracket", error);
    bool is_object = array.data[0] == '{';
    if (is_object && !pick_member(input, array, true, &array, error))
        return false;
    records->marks = (FvMarks){'.', false};
    FvBytes list = inside(array);
    fv_text_skip_space(&list);
    if (list.size == 0 || is_container(list))
        return open_rows(input, array, is_object, error);
    while (isspace(list.data[list.size - 1]))
        list.size--;
    records->body = (FvCursor){list.data, list.data + list.size, ',', true};
    records->first_filled = list.data;
    records->width = 1;
    return fv_array_describe(input, error);
}

static bool decode_json(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    const Json *json = input->state;
    if (json->rows.size == 0)
        return fv_array_decode(input, cancel, error);
    float *values = fv_input_pixels(input, error);
    for (Walk w = walk_of(json->rows); values && step(&w);)
        if ((w.count % 256 == 0 && !fv_cancel_check(cancel, error)) ||
            !parse_row(input, w.value, &values, error))
            return false;
    return values != NULL;
}

const FvReader fv_json_reader = {
    .state_size = sizeof(Json),
    .open = open_json,
    .decode = decode_json,
    .close = fv_array_close,
};
