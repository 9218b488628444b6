/* Reads STEP[/STEP...], where a step is name[:key=value,key=value]. */
#include "ops/pipeline/names.h"
#include "ops/pipeline/steps.h"
#include "ops/pipeline/values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n"

typedef struct {
    FvPipeline *pipeline;
    const FvArgument *query;
    int query_count;
    FvError *error;
} Parser;

static bool out_of_memory(FvError *error)
{
    return fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory left to read the steps.");
}

/* Cuts the white space from both ends, as in "width=8, height=6" or a line read from a file. */
static char *trimmed(char *text)
{
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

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
    FvNames names = {.typed = name};
    for (const FvFamily *const *family = fv_families; *family; family++)
        for (const FvOpDef *const *op = (*family)->ops; *op; op++)
            if (fv_names_offer(&names, (*op)->name))
                return *op;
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
    char guess[64] = "";
    if (fv_names_has_guess(&names))
        snprintf(guess, sizeof guess, " Did you mean %s?", names.nearest);
    fv_fail_parameter(error, FV_BAD_REQUEST, key, "%s has no parameter \"%.40s\".%s It takes %s.",
                      op->name, key, guess, op->param_count ? names.all : "none");
    return -1;
}

static bool name_part(Parser *parser, const char *name, int *index)
{
    FvPipeline *pipeline = parser->pipeline;
    for (*index = 0; *index < pipeline->part_count; ++*index)
        if (strcmp(pipeline->parts[*index], name) == 0)
            return true;
    char **parts = (char **)realloc((void *)pipeline->parts, (*index + 1) * sizeof *parts);
    if (!parts)
        return out_of_memory(parser->error);
    pipeline->parts = parts;
    parts[*index] = strdup(name);
    if (!parts[*index])
        return out_of_memory(parser->error);
    pipeline->part_count++;
    return true;
}

static bool set_argument(Parser *parser, FvStep *step, const char *key, char *value)
{
    int index = find_param(step->op, key, parser->error);
    if (index < 0)
        return false;
    const FvParam *param = &step->op->params[index];
    if (step->given[index])
        return fv_fail_parameter(parser->error, FV_BAD_REQUEST, key,
                                 "%s is given twice. Give it once.", key);
    step->given[index] = true;
    value = trimmed(value);
    if (param->type == FV_PARAM_IMAGE)
        return name_part(parser, value, &step->part_of[index]);
    return fv_value_parse(param, value, fv_field(step->args, param), parser->error);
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

static bool parse_arguments(Parser *parser, FvStep *step, char *text)
{
    const char *previous = NULL;
    char *rest = NULL;
    for (char *value = strtok_r(text, ",", &rest); value; value = strtok_r(NULL, ",", &rest)) {
        const char *key = trimmed(strsep(&value, "="));
        if (!value)
            return refuse_bare_word(step->op, key, previous, parser->error);
        if (!set_argument(parser, step, key, value))
            return false;
        previous = key;
    }
    return true;
}

static bool parse_query(Parser *parser, FvStep *step)
{
    for (int i = 0; i < parser->query_count; i++) {
        FvArgument argument = parser->query[i];
        if (!argument.value)
            return refuse_bare_word(step->op, argument.key, NULL, parser->error);
        char *value = strdup(argument.value);
        if (!value)
            return out_of_memory(parser->error);
        bool set = set_argument(parser, step, argument.key, value);
        free(value);
        if (!set)
            return false;
    }
    return true;
}

/* Deals with the parameters that were left out, then lets the operation judge the whole. */
static bool complete(Parser *parser, FvStep *step)
{
    const FvOpDef *op = step->op;
    for (int i = 0; i < op->param_count; i++) {
        const FvParam *param = &op->params[i];
        if (step->given[i])
            continue;
        if (param->type == FV_PARAM_IMAGE) {
            if (!name_part(parser, param->name, &step->part_of[i]))
                return false;
        } else if (param->presence == FV_REQUIRED) {
            return fv_fail_parameter(parser->error, FV_BAD_REQUEST, param->name,
                                     "%s needs %s, as in %s.", op->name, param->name,
                                     op->examples[0]);
        }
    }
    return !op->check || op->check(step->args, parser->error);
}

/* `arguments` may be NULL. */
static bool parse_step(Parser *parser, const char *name, char *arguments)
{
    const FvOpDef *op = find_op(name, parser->error);
    if (!op)
        return false;
    if (op->param_count > FV_MAX_PARAMS)
        return fv_fail(parser->error, FV_INTERNAL, "%s has too many parameters.", name);
    void *args = calloc(1, FV_MAX(op->args_size, 1));
    if (!args)
        return out_of_memory(parser->error);
    FvStep *step = &parser->pipeline->steps[parser->pipeline->length++];
    *step = (FvStep){.op = op, .args = args};
    for (int i = 0; i < op->param_count; i++)
        fv_value_preset(&op->params[i], fv_field(args, &op->params[i]));
    return (!arguments || parse_arguments(parser, step, arguments)) && parse_query(parser, step) &&
           complete(parser, step);
}

static bool parse_steps(Parser *parser, char *text)
{
    char *rest = NULL;
    for (char *step = strtok_r(text, "/", &rest); step; step = strtok_r(NULL, "/", &rest)) {
        const char *name = trimmed(strsep(&step, ":"));
        int number = parser->pipeline->length + 1;
        if (!parse_step(parser, name, step)) {
            fv_blame_step(parser->error, name, number);
            return false;
        }
    }
    return true;
}

/* A slash too many, as at the end of a URL, makes no step. */
static size_t count_steps(const char *text)
{
    size_t count = 0;
    for (const char *at = text; *at; at++)
        count += *at != '/' && (at == text || at[-1] == '/');
    return count;
}

static bool check_count(const Parser *parser, size_t count, int max_steps)
{
    if (count == 0)
        return fv_fail(parser->error, FV_BAD_REQUEST,
                       "There is no step. Name one, as in /v1/run/gaussian:sigma=2, or use "
                       "/v1/run/convert to change only the format.");
    if (count > (size_t)max_steps)
        return fv_fail(parser->error, FV_BAD_REQUEST,
                       "There are %zu steps, and max-steps allows %d.", count, max_steps);
    if (count > 1 && parser->query_count > 0)
        return fv_fail_parameter(parser->error, FV_BAD_REQUEST, parser->query[0].key,
                                 "\"%.40s\" is not an option of the query, which holds a step's "
                                 "parameters only where there is one step. Write them in the "
                                 "step, as name:key=value.",
                                 parser->query[0].key);
    return true;
}

FvPipeline *fv_pipeline_parse(const char *text, const FvArgument *query, int query_count,
                              int max_steps, FvError *error)
{
    Parser parser = {.query = query, .query_count = query_count, .error = error};
    size_t count = count_steps(text);
    if (!check_count(&parser, count, FV_MIN(max_steps, FV_MAX_STEPS)))
        return NULL;
    parser.pipeline = calloc(1, sizeof(FvPipeline) + count * sizeof(FvStep));
    char *copy = strdup(text);
    bool parsed = parser.pipeline && copy ? parse_steps(&parser, copy) : out_of_memory(error);
    free(copy);
    if (parsed)
        return parser.pipeline;
    fv_pipeline_free(parser.pipeline);
    return NULL;
}
