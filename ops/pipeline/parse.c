/* The front end for steps as a URL has them. */
#include "ops/pipeline/step_list.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *rest;
    char mark; /* that ended the last word, or 0 at the end */
} Scanner;

static char *take_word(Scanner *scanner, const char *marks)
{
    char *word = scanner->rest, *end = word + strcspn(word, marks);
    scanner->mark = *end;
    scanner->rest = end + (*end != '\0');
    *end = '\0';
    return fv_step_trim(word);
}

/* NULL after a failure. */
static char *take_value(Scanner *scanner, const char *key, FvError *error)
{
    char *value = scanner->rest + strspn(scanner->rest, FV_STEP_SPACES);
    if (*value != '"')
        return take_word(scanner, ",/");
    char *from = value + 1, *to = value;
    for (; *from && (*from != '"' || from[1] == '"'); from++) {
        *to++ = *from;
        from += *from == '"';
    }
    bool is_closed = *from == '"';
    *to = '\0';
    scanner->rest = from + is_closed;
    if (is_closed && !*take_word(scanner, ",/"))
        return value;
    fv_fail_parameter(error, FV_BAD_REQUEST, key,
                      "The value of %.40s begins with a double quote, so it must end with one. "
                      "Write a quote within it twice.",
                      key);
    return NULL;
}

/* A slash too many, as at the end of a URL, makes no step. */
static bool parse_step(FvStepList *list, Scanner *scanner, FvError *error)
{
    const char *op = take_word(scanner, ":/");
    bool parsed = (!*op && scanner->mark != ':') || fv_step_list_add(list, op, error);
    while (parsed && scanner->mark && scanner->mark != '/') {
        const char *key = take_word(scanner, "=,/"), *value = NULL;
        if (scanner->mark == '=' && !(value = take_value(scanner, key, error)))
            return false;
        parsed = (!*key && !value) || fv_step_list_set(list, key, value, error);
    }
    return parsed;
}

bool fv_step_list_parse(FvStepList *list, const char *text, FvError *error)
{
    char *copy = strdup(text);
    if (!copy)
        return fv_out_of_memory(error);
    Scanner scanner = {copy, '/'};
    bool parsed = true;
    while (parsed && scanner.mark)
        parsed = parse_step(list, &scanner, error);
    free(copy);
    return parsed;
}

FvPipeline *fv_pipeline_parse(const char *text, const FvArgument *query, int query_count,
                              int max_steps, FvError *error)
{
    FvStepList list = {0};
    if (fv_step_list_parse(&list, text, error) && list.count == 0)
        fv_fail(error, FV_BAD_REQUEST,
                "There is no step. Name one, as in /v1/run/gaussian:sigma=2, or use "
                "/v1/run/convert to change only the format.");
    if (list.count > 1 && list.count <= max_steps && query_count > 0)
        fv_fail_parameter(error, FV_BAD_REQUEST, query[0].key,
                          "\"%.40s\" is not an option of the query, which holds a step's "
                          "parameters only where there is one step. Write them in the step, as "
                          "name:key=value.",
                          query[0].key);
    for (int i = 0; i < query_count && !fv_failed(error); i++)
        fv_step_list_set(&list, query[i].key, query[i].value, error);
    FvPipeline *pipeline =
        fv_failed(error) ? NULL : fv_pipeline_build(list.items, list.count, max_steps, error);
    fv_step_list_free(&list);
    return pipeline;
}
