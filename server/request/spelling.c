#include "server/request/spelling.h"

#include "server/common/text.h"

#include <string.h>

#define SYNTAX "/,="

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

static bool put_value(FILE *out, const char *key, json_t *value, FvError *error)
{
    bool is_plain = put_scalar(out, value);
    for (size_t i = 0; i < json_array_size(value) && (is_plain || i == 0); i++) {
        fputs(i ? ":" : "", out);
        is_plain = put_scalar(out, json_array_get(value, i));
    }
    return is_plain ||
           fv_fail_parameter(error, FV_BAD_REQUEST, key,
                             "%.40s must be a number, a text, true, false, or one flat list of "
                             "numbers.",
                             key);
}

/* Text that a program took from its user must not become further steps or parameters. */
static bool check_plain(const char *key, json_t *value, FvError *error)
{
    bool has_syntax = strpbrk(key, SYNTAX);
    for (size_t i = 0; i < FV_MAX(json_array_size(value), 1); i++) {
        const char *text =
            json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        has_syntax |= text && strpbrk(text, SYNTAX);
    }
    return !has_syntax ||
           fv_fail_parameter(error, FV_BAD_REQUEST, key,
                             "Neither the name nor the value of %.40s can hold any of " SYNTAX
                             ". Write a list as [1, 2], and each step as an object of its own.",
                             key);
}

static bool put_step(FILE *out, json_t *step, FvError *error)
{
    const char *op = json_string_value(json_is_object(step) ? json_object_get(step, "op") : step);
    if (!op)
        return fv_fail(error, FV_BAD_REQUEST,
                       "A step is a text such as \"resize:width=200\", or an object such as "
                       "{\"op\": \"resize\", \"width\": 200}.");
    fputs(op, out);
    const char *key, *separator = strchr(op, ':') ? "," : ":";
    json_t *value;
    json_object_foreach(step, key, value)
    {
        if (strcmp(key, "op") == 0 || json_is_null(value))
            continue;
        fprintf(out, "%s%s=", separator, key);
        separator = ",";
        if (!check_plain(key, value, error) || !put_value(out, key, value, error))
            break;
    }
    fv_blame_step(error, op, 0);
    return !fv_failed(error);
}

static char *finish(FvDraft *draft, FvError *error)
{
    char *text = fv_draft_close(draft, !fv_failed(error));
    if (!text)
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory left to read the pipeline.");
    return text;
}

char *fv_spell_steps(json_t *steps, FvError *error)
{
    FvDraft draft;
    FILE *out = fv_draft_open(&draft);
    if (out && !json_is_array(steps))
        put_step(out, steps, error);
    for (size_t i = 0; out && i < json_array_size(steps); i++)
        if (!put_step(out, json_array_get(steps, i), error) || fputc('/', out) < 0)
            break;
    return finish(&draft, error);
}

char *fv_spell_value(const char *key, json_t *value, FvError *error)
{
    FvDraft draft;
    if (fv_draft_open(&draft))
        put_value(draft.out, key, value, error);
    return finish(&draft, error);
}
