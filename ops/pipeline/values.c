#include "ops/pipeline/values.h"

#include "core/utf8.h"
#include "ops/pipeline/color_names.h"
#include "ops/pipeline/names.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

void fv_value_preset(const FvParam *param, void *field)
{
    bool absent = param->presence != FV_HAS_DEFAULT;
    if (param->type == FV_PARAM_REAL)
        *(double *)field = absent ? NAN : param->preset;
    else if (param->type == FV_PARAM_INTEGER || param->type == FV_PARAM_CHOICE)
        *(int *)field = absent ? FV_ABSENT : (int)param->preset;
    else if (param->type == FV_PARAM_FLAG)
        *(bool *)field = param->preset != 0;
}

/* strtod alone would also take NaN, infinity and hexadecimal. */
static bool read_decimal(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && !*end && !text[strspn(text, "0123456789+-.eE ")];
}

static bool parse_number(const FvParam *param, const char *text, double *value, FvError *error)
{
    bool whole = param->type == FV_PARAM_INTEGER, listed = param->type == FV_PARAM_LIST;
    /* A frequency's range depends on its unit, which may come later. */
    if (read_decimal(text, value) && (!whole || *value == floor(*value)) &&
        (param->role == FV_FREQUENCY || (*value >= param->min && *value <= param->max)))
        return true;
    return fv_fail_parameter(error, FV_BAD_REQUEST, param->name,
                             "%s%s must be a %snumber from %.10g to %.10g, not \"%.40s\"%s",
                             listed ? "Each of " : "", param->name, whole ? "whole " : "",
                             param->min, param->max, text,
                             strchr(text, '=') ? ". Put a comma between parameters." : ".");
}

static bool parse_integer(const FvParam *param, const char *text, int *field, FvError *error)
{
    double value;
    if (!parse_number(param, text, &value, error))
        return false;
    *field = (int)value;
    return true;
}

static bool parse_flag(const FvParam *param, const char *text, bool *field, FvError *error)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (int i = 0; i < FV_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *field = i % 2;
            return true;
        }
    }
    return fv_fail_parameter(error, FV_BAD_REQUEST, param->name,
                             "%s must be true or false, not \"%.40s\".", param->name, text);
}

static bool parse_choice(const FvParam *param, const char *text, int *field, FvError *error)
{
    FvNames names = {.typed = text};
    for (int i = 0; param->choices[i]; i++) {
        if (fv_names_offer(&names, param->choices[i])) {
            *field = i;
            return true;
        }
    }
    return fv_fail_parameter(error, FV_BAD_REQUEST, param->name,
                             "%s must be one of %s, not \"%.40s\".%s", param->name, names.all, text,
                             fv_names_hint(&names));
}

static bool parse_list(const FvParam *param, char *text, FvList *list, FvError *error)
{
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ':';
    if (count > FV_MAX_LIST)
        return fv_fail_parameter(error, FV_BAD_REQUEST, param->name,
                                 "%s lists %zu numbers, and the most is %d.", param->name, count,
                                 FV_MAX_LIST);
    if (strchr(text, ','))
        return fv_fail_parameter(error, FV_BAD_REQUEST, param->name,
                                 "Write a list with colons, as in %s=1:2:3.", param->name);
    double *values = calloc(count, sizeof *values);
    if (!values)
        return fv_out_of_memory(error);
    *list = (FvList){values, (int)count};
    for (size_t i = 0; i < count; i++)
        if (!parse_number(param, strsep(&text, ":"), &values[i], error))
            return false;
    return true;
}

static bool parse_color(const FvParam *param, char *text, FvList *list, FvError *error)
{
    double number;
    if (strpbrk(text, ":,") || (read_decimal(text, &number) && number <= 1))
        return parse_list(param, text, list, error);
    double *values = calloc(4, sizeof *values);
    if (!values)
        return fv_out_of_memory(error);
    *list = (FvList){values, fv_color_parse(param->name, text, values, error)};
    return list->count > 0;
}

static bool parse_text(const FvParam *param, const char *text, FvText *field, FvError *error)
{
    size_t size = strlen(text);
    if ((double)size > param->max)
        return fv_fail_parameter(error, FV_BAD_REQUEST, param->name,
                                 "%s has %zu bytes, and the most is %g.", param->name, size,
                                 param->max);
    if (fv_valid_utf8_size((FvBytes){(const uint8_t *)text, size}) < size)
        return fv_fail_parameter(
            error, FV_BAD_REQUEST, param->name,
            "%s is not UTF-8. In a URL, write an e with an accent as %%C3%%A9.", param->name);
    field->string = strdup(text);
    return field->string || fv_out_of_memory(error);
}

bool fv_value_parse(const FvParam *param, char *text, void *field, FvError *error)
{
    if (param->type == FV_PARAM_TEXT)
        return parse_text(param, text, field, error);
    if (param->presence == FV_OPTIONAL && strcmp(text, "auto") == 0)
        return true;
    switch (param->type) {
    case FV_PARAM_REAL:
        return parse_number(param, text, field, error);
    case FV_PARAM_INTEGER:
        return parse_integer(param, text, field, error);
    case FV_PARAM_FLAG:
        return parse_flag(param, text, field, error);
    case FV_PARAM_CHOICE:
        return parse_choice(param, text, field, error);
    case FV_PARAM_LIST:
        return (fv_is_color(param) ? parse_color : parse_list)(param, text, field, error);
    case FV_PARAM_IMAGE:
    case FV_PARAM_TEXT:
        break;
    }
    return true;
}

void fv_value_free(const FvParam *param, void *field)
{
    if (param->type == FV_PARAM_LIST)
        free((void *)((FvList *)field)->values);
    else if (param->type == FV_PARAM_TEXT)
        free((void *)((FvText *)field)->string);
}
