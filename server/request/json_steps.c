#include "server/request/json_steps.h"

#include "server/common/text.h"

#include <stdlib.h>
#include <string.h>

static bool put_scalar(FILE *out, json_t *value)
{
    if (json_is_string(value))
        fputs(json_string_value(value), out);
    else if (json_is_number(value))
        fprintf(out, "%.15g", json_number_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", out);
    else
        return false;
    return true;
}

char *fv_json_value_text(const char *key, json_t *value, FvError *error)
{
    FvMemstream memstream;
    FILE *out = fv_memstream_open(&memstream);
    bool is_flat = !out || put_scalar(out, value);
    for (size_t i = 0; out && i < json_array_size(value) && (is_flat || i == 0); i++) {
        fputs(i ? ":" : "", out);
        is_flat = put_scalar(out, json_array_get(value, i));
    }
    if (!is_flat)
        fv_fail_parameter(error, FV_BAD_REQUEST, key,
                          "%.40s must be a number, a text, true, false, or one flat list of "
                          "numbers.",
                          key);
    char *text = fv_memstream_close(&memstream, is_flat);
    if (!text)
        fv_out_of_memory(error);
    return text;
}

/* Only `op` is read as a URL's text, so a value that a program took from its user cannot become
 * further steps or parameters. */
static bool read_step(json_t *step, FvStepList *list, FvError *error)
{
    const char *op = json_string_value(json_is_object(step) ? json_object_get(step, "op") : step);
    if (!op)
        return fv_fail(error, FV_BAD_REQUEST,
                       "A step is a text such as \"resize:width=200\", or an object such as "
                       "{\"op\": \"resize\", \"width\": 200}.");
    int count_before = list->count;
    fv_step_list_parse(list, op, error);
    const char *key;
    json_t *value;
    json_object_foreach(step, key, value)
    {
        if (fv_failed(error) || strcmp(key, "op") == 0 || json_is_null(value))
            continue;
        char *text = fv_json_value_text(key, value, error);
        if (text && (list->count > count_before || fv_step_list_add(list, op, error)))
            fv_step_list_set(list, key, text, error);
        free(text);
    }
    fv_blame_step(error, op, 0);
    return !fv_failed(error);
}

bool fv_json_read_steps(json_t *steps, FvStepList *list, FvError *error)
{
    bool read = json_is_array(steps) || read_step(steps, list, error);
    for (size_t i = 0; read && i < json_array_size(steps); i++)
        read = read_step(json_array_get(steps, i), list, error);
    return read;
}
