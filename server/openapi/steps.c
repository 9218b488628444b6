#include "server/common/text.h"
#include "server/openapi/pieces.h"
#include "server/openapi/tables.h"
#include "server/request/options.h"

#include <stdlib.h>
#include <string.h>

static bool has_param(const FvOpDef *op, const char *name)
{
    for (int i = 0; op && i < op->param_count; i++)
        if (strcmp(op->params[i].name, name) == 0)
            return true;
    return false;
}

/* `op` may be NULL. A parameter of its own hides an option of the same name. */
static void add_options(json_t **parameters, const FvOpDef *op, bool has_outputs)
{
    for (FvOption option = 0; option < FV_OPTION_COUNT; option++)
        if (!has_param(op, fv_option_names[option]) && (has_outputs || option != FV_OPTION_BUNDLE))
            fv_json_push(parameters, fv_openapi_ref("parameters", fv_option_names[option]));
}

/* The usual body, or a copy of it whose form names the operation's further parts. */
static json_t *body_of(json_t *document, const FvOpDef *op)
{
    json_t *body = NULL;
    for (int i = 0; i < op->param_count; i++) {
        const FvParam *param = &op->params[i];
        if (param->type != FV_PARAM_IMAGE || strcmp(param->name, "image") == 0)
            continue;
        if (!body)
            body = json_deep_copy(fv_openapi_at(document, "components requestBodies Image"));
        json_t *part = fv_openapi_ref("schemas", "File");
        fv_json_set(&part, "description", json_string(param->help));
        json_t *parts = fv_openapi_at(body, "content multipart/form-data schema properties");
        if (json_object_set_new(parts, param->name, part) != 0) {
            json_decref(body);
            return NULL;
        }
    }
    return body ? body : fv_openapi_ref("requestBodies", "Image");
}

static bool add_operation(json_t *document, const FvFamily *family, const FvOpDef *op)
{
    json_t *parameters = json_array();
    for (int i = 0; i < op->param_count; i++)
        fv_json_push(&parameters, fv_openapi_parameter(&op->params[i]));
    add_options(&parameters, op, false);
    char path[80];
    snprintf(path, sizeof path, "/v1/run/%s", op->name);
    json_t *item = fv_openapi_post(op->name, family->name, op->summary, parameters,
                                   body_of(document, op), "Result");
    return json_object_set_new(json_object_get(document, "paths"), path, item) == 0;
}

static bool add_family(json_t *document, const FvFamily *family)
{
    for (const FvOpDef *const *op = family->ops; *op; op++)
        if (!add_operation(document, family, *op))
            return false;
    json_t *tag = json_pack("{ss ss}", "name", family->name, "description", "Single steps");
    return json_array_append_new(json_object_get(document, "tags"), tag) == 0;
}

/* Gives a path that takes any steps the options, and if it is a POST the headers of a job. */
static bool complete_chain(json_t *document, const char *path, bool has_outputs)
{
    json_t *item = json_object_get(json_object_get(document, "paths"), path);
    json_t *parameters = json_copy(json_object_get(item, "parameters"));
    add_options(&parameters, NULL, has_outputs);
    if (json_object_get(item, "post"))
        fv_openapi_add_job_headers(&parameters);
    return json_object_set_new(item, "parameters", parameters) == 0;
}

static bool add_formats(json_t *components)
{
    json_t *names = fv_openapi_at(components, "schemas Format enum");
    json_t *content = fv_openapi_at(components, "responses Result content");
    for (FvFormat format = FV_FORMAT_DEFAULT + 1; format < FV_FORMAT_COUNT; format++) {
        const char *type = fv_format_media_type(format);
        if (!fv_format_is_writable(format))
            continue;
        if (json_array_append_new(names, json_string(fv_format_name(format))) != 0)
            return false;
        if (json_object_get(content, type))
            continue;
        json_t *file = json_pack("{so}", "schema", fv_openapi_ref("schemas", "File"));
        if (json_object_set_new(content, type, file) != 0)
            return false;
    }
    return json_object_update(fv_openapi_at(components, "responses Results content"), content) == 0;
}

/* A pattern for STEP[/STEP...] that knows the operations' names. */
static bool add_steps_pattern(json_t *schema)
{
    FvMemstream memstream;
    FILE *out = fv_memstream_open(&memstream);
    const char *before = "^((";
    for (const FvFamily *const *family = fv_families; out && *family; family++)
        for (const FvOpDef *const *op = (*family)->ops; *op; op++, before = "|")
            fprintf(out, "%s%s", before, (*op)->name);
    char *pattern =
        fv_memstream_close(&memstream, out && fputs(")(:([^/\"]|\"[^\"]*\")*)?(/|$))+$", out) >= 0);
    bool added = json_object_set_new(schema, "pattern", json_string(pattern)) == 0;
    free(pattern);
    return added;
}

bool fv_openapi_add_steps(json_t *document)
{
    for (const FvFamily *const *family = fv_families; *family; family++)
        if (!add_family(document, *family))
            return false;
    return complete_chain(document, "/v1/run", true) &&
           complete_chain(document, "/v1/run/{steps}", false) &&
           complete_chain(document, "/v1/batch/{steps}", true) &&
           complete_chain(document, "/v1/images/{id}/{steps}", false) &&
           complete_chain(document, "/v1/sources/{source}/{path}", false) &&
           add_steps_pattern(fv_openapi_at(document, "components schemas StepsText")) &&
           add_formats(json_object_get(document, "components"));
}
