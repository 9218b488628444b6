/* Checks a list of steps against the operations' rows, and makes a pipeline of it. */
#include "ops/pipeline/frequencies.h"
#include "ops/pipeline/names.h"
#include "ops/pipeline/step_list.h"
#include "ops/pipeline/steps.h"
#include "ops/pipeline/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Our name for what other programs call `name`, or NULL. By spelling alone, blur would lead to
 * deblur and sharpen to sharpness. */
static const char *our_name_for(const char *name)
{
    static const struct {
        const char *theirs, *ours;
    } synonyms[] = {
        {"blur", "gaussian"},    {"smooth", "gaussian"}, {"sharpen", "unsharp"},
        {"thumbnail", "resize"}, {"scale", "resize"},    {"mirror", "flip"},
        {"negate", "invert"},    {"edges", "sobel"},     {"binarize", "threshold"},
        {"otsu", "threshold"},   {"denoise", "median"},  {"greyscale", "gray"},
    };
    for (int i = 0; i < FV_COUNT(synonyms); i++)
        if (strcasecmp(name, synonyms[i].theirs) == 0)
            return synonyms[i].ours;
    return NULL;
}

static const FvOpDef *find_op(const char *name, FvError *error)
{
    for (const FvFamily *const *family = fv_families; *family; family++)
        for (const FvOpDef *const *op = (*family)->ops; *op; op++)
            if (strcmp(name, (*op)->name) == 0)
                return *op;
    FvNames names = {.typed = name}; /* only now, since comparing spellings is slow */
    for (const FvFamily *const *family = fv_families; *family; family++)
        for (const FvOpDef *const *op = (*family)->ops; *op; op++)
            fv_names_offer(&names, (*op)->name);
    const char *synonym = our_name_for(name);
    bool has_guess = synonym || fv_names_has_guess(&names);
    if (strpbrk(name, "=,"))
        fv_fail(error, FV_BAD_REQUEST,
                "\"%.40s\" is not a step. Write name:key=value,key=value, and put a slash between "
                "steps.",
                name);
    else
        fv_fail(error, FV_BAD_REQUEST,
                "There is no operation \"%.40s\". %s %s%s GET /v1/ops lists them all.", name,
                has_guess ? "Did you mean" : "The nearest name is",
                synonym ? synonym : names.nearest, has_guess ? "?" : ".");
    return NULL;
}

bool fv_is_operation(const char *name)
{
    return find_op(name, &(FvError){0}) != NULL;
}

/* Its index, or -1. */
static int find_param(const FvOpDef *op, const char *key, FvError *error)
{
    FvNames names = {.typed = key};
    for (int i = 0; i < op->param_count; i++)
        if (fv_names_offer(&names, op->params[i].name))
            return i;
    fv_fail_parameter(error, FV_BAD_REQUEST, key, "%s has no parameter \"%.40s\".%s It takes %s.",
                      op->name, key, fv_names_hint(&names), op->param_count ? names.all : "none");
    return -1;
}

static bool name_part(FvPipeline *pipeline, const char *name, int *index, FvError *error)
{
    for (*index = 0; *index < pipeline->part_count; ++*index)
        if (strcmp(pipeline->parts[*index], name) == 0)
            return true;
    char **parts = (char **)realloc((void *)pipeline->parts, (*index + 1) * sizeof *parts);
    if (!parts)
        return fv_out_of_memory(error);
    pipeline->parts = parts;
    parts[*index] = strdup(name);
    if (!parts[*index])
        return fv_out_of_memory(error);
    pipeline->part_count++;
    return true;
}

static bool set_argument(FvPipeline *pipeline, FvStep *step, const char *key, char *value,
                         FvError *error)
{
    int index = find_param(step->op, key, error);
    if (index < 0)
        return false;
    const FvParam *param = &step->op->params[index];
    if (step->given[index])
        return fv_fail_parameter(error, FV_BAD_REQUEST, key, "%s is given twice. Give it once.",
                                 key);
    step->given[index] = true;
    if (param->type != FV_PARAM_TEXT)
        fv_step_trim(value);
    if (param->type == FV_PARAM_IMAGE)
        return name_part(pipeline, value, &step->part_of[index], error);
    return fv_value_parse(param, value, fv_field(step->args, param), error);
}

/* `previous` is the key before it, or NULL. */
static bool refuse_bare_word(const FvOpDef *op, const char *word, const char *previous,
                             FvError *error)
{
    if (!op->param_count)
        return find_param(op, word, error) >= 0;
    for (int i = 0; i < op->param_count; i++)
        if (strcmp(word, op->params[i].name) == 0)
            return fv_fail_parameter(error, FV_BAD_REQUEST, word, "%s needs a value: write %s=%s.",
                                     word, word,
                                     op->params[i].type == FV_PARAM_FLAG ? "true" : "VALUE");
    if (previous)
        return fv_fail_parameter(error, FV_BAD_REQUEST, previous,
                                 "\"%.40s\" after %s is not key=value. A comma starts the next "
                                 "parameter: write decimals as 1.5, and a list as 1:2:3.",
                                 word, previous);
    return fv_fail(error, FV_BAD_REQUEST,
                   "\"%.40s\" is not key=value. Name the parameter, as in %s:%s=%.40s.", word,
                   op->name, op->params[0].name, word);
}

/* Deals with the parameters that were left out, then lets the operation judge the whole. */
static bool complete(FvPipeline *pipeline, FvStep *step, FvError *error)
{
    const FvOpDef *op = step->op;
    for (int i = 0; i < op->param_count; i++) {
        const FvParam *param = &op->params[i];
        if (step->given[i])
            continue;
        if (param->type == FV_PARAM_IMAGE) {
            if (!name_part(pipeline, param->name, &step->part_of[i], error))
                return false;
        } else if (param->presence == FV_REQUIRED) {
            return fv_fail_parameter(error, FV_BAD_REQUEST, param->name, "%s needs %s, as in %s.",
                                     op->name, param->name, op->examples[0]);
        }
    }
    return fv_is_in_hertz(step) ||
           (fv_check_frequencies(step, 1, error) && (!op->check || op->check(step->args, error)));
}

static bool add_step(FvPipeline *pipeline, const FvStepSpec *spec, FvError *error)
{
    const FvOpDef *op = spec->unlisted ? spec->unlisted : find_op(spec->op, error);
    if (!op)
        return false;
    if (op->param_count > FV_MAX_PARAMS)
        return fv_fail(error, FV_INTERNAL, "%s has too many parameters.", op->name);
    void *args = fv_calloc(op->args_size, error);
    if (!args)
        return false;
    if (spec->args)
        memcpy(args, spec->args, op->args_size);
    FvStep *step = &pipeline->steps[pipeline->length++];
    *step = (FvStep){.op = op, .args = args};
    for (int i = 0; i < op->param_count; i++)
        fv_value_preset(&op->params[i], fv_field(args, &op->params[i]));
    const char *previous = NULL;
    for (int i = 0; i < spec->argument_count; i++) {
        FvStepArgument argument = spec->arguments[i];
        if (!argument.value)
            return refuse_bare_word(op, argument.key, previous, error);
        if (!set_argument(pipeline, step, argument.key, argument.value, error))
            return false;
        previous = argument.key;
    }
    return complete(pipeline, step, error);
}

FvPipeline *fv_pipeline_build(const FvStepSpec *steps, int count, int max_steps, FvError *error)
{
    if (count > max_steps) {
        fv_fail(error, FV_BAD_REQUEST, "There are %d steps, and max-steps allows %d.", count,
                max_steps);
        return NULL;
    }
    FvPipeline *pipeline = calloc(1, sizeof(FvPipeline) + count * sizeof(FvStep));
    if (!pipeline)
        fv_out_of_memory(error);
    for (int i = 0; pipeline && i < count; i++) {
        if (!add_step(pipeline, &steps[i], error)) {
            fv_blame_step(error, steps[i].op, i + 1);
            fv_pipeline_free(pipeline);
            return NULL;
        }
    }
    return pipeline;
}
