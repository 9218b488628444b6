/* The front end for steps as a URL has them. */
#include "ops/pipeline/step_list.h"

#include <stdlib.h>
#include <string.h>

static bool parse_step(FvStepList *list, char *text, FvError *error)
{
    bool parsed = fv_step_list_add(list, strsep(&text, ":"), error);
    for (char *value; parsed && (value = strsep(&text, ","));) {
        const char *key = strsep(&value, "=");
        parsed = (!*key && !value) || fv_step_list_set(list, key, value, error);
    }
    return parsed;
}

/* A slash too many, as at the end of a URL, makes no step. */
bool fv_step_list_parse(FvStepList *list, const char *text, FvError *error)
{
    char *copy = strdup(text), *rest = copy;
    bool parsed = copy || fv_fail_for_step_memory(error);
    for (char *step; parsed && (step = strsep(&rest, "/"));)
        parsed = !step[strspn(step, " \t\r\n")] || parse_step(list, step, error);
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
