#include "server/openapi/pieces.h"

#include "server/openapi/catalog.h"

#include <string.h>

#define NUMBER "[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?"

json_t *fv_openapi_ref(const char *kind, const char *name)
{
    return json_pack("{ss+++}", "$ref", "#/components/", kind, "/", name);
}

static json_t *schema_of(const FvParam *param)
{
    if (fv_is_color(param))
        return json_pack("{ss ss ss}", "type", "string", "pattern",
                         "^(" NUMBER "(:" NUMBER ")*|(0x|#)[0-9A-Fa-f]{3,8}|[A-Za-z]+)$",
                         "description",
                         "As 0xff8800, a CSS name, or numbers from 0 to 1 as in r:g:b");
    switch (param->type) {
    case FV_PARAM_REAL:
    case FV_PARAM_INTEGER:
        return json_pack("{ss so so}", "type", param->type == FV_PARAM_REAL ? "number" : "integer",
                         "minimum", fv_catalog_value(param, param->min), "maximum",
                         fv_catalog_value(param, param->max));
    case FV_PARAM_FLAG:
        return json_pack("{ss}", "type", "boolean");
    case FV_PARAM_CHOICE:
        return json_pack("{ss so}", "type", "string", "enum", fv_json_strings(param->choices));
    case FV_PARAM_LIST: /* OpenAPI has no style of array with colons */
        return json_pack(
            "{ss ss so}", "type", "string", "pattern", "^" NUMBER "(:" NUMBER ")*$", "description",
            json_sprintf("Numbers from %g to %g, as in a:b:c", param->min, param->max));
    case FV_PARAM_TEXT:
        return json_pack("{ss si}", "type", "string", "maxLength", (int)param->max);
    case FV_PARAM_IMAGE:
        break;
    }
    return json_pack("{ss ss ss}", "type", "string", "default", param->name, "description",
                     "The name of a part, the id of a stored image, or image for the input");
}

json_t *fv_openapi_parameter(const FvParam *param)
{
    json_t *schema = schema_of(param);
    if (param->presence == FV_HAS_DEFAULT)
        fv_json_set(&schema, "default", fv_catalog_value(param, param->preset));
    json_t *parameter = json_pack("{ss ss ss so}", "name", param->name, "in", "query",
                                  "description", param->help, "schema", schema);
    /* An image that is not named is the part of the parameter's own name. */
    if (param->presence == FV_REQUIRED && param->type != FV_PARAM_IMAGE)
        fv_json_set(&parameter, "required", json_true());
    return parameter;
}

void fv_openapi_add_job_headers(json_t **parameters)
{
    fv_json_push(parameters, fv_openapi_ref("parameters", "Prefer"));
    fv_json_push(parameters, fv_openapi_ref("parameters", "Idempotency-Key"));
}

json_t *fv_openapi_post(const char *id, const char *tag, const char *summary, json_t *parameters,
                        json_t *body, const char *response)
{
    fv_openapi_add_job_headers(&parameters);
    return json_pack("{so s{ss s[s] ss so s{so so}}}", "parameters", parameters, "post",
                     "operationId", id, "tags", tag, "summary", summary, "requestBody", body,
                     "responses", "200", fv_openapi_ref("responses", response), "202",
                     fv_openapi_ref("responses", "Accepted"));
}

json_t *fv_openapi_at(json_t *value, const char *keys)
{
    for (; *keys; keys += strspn(keys, " ")) {
        size_t length = strcspn(keys, " ");
        value = json_object_getn(value, keys, length);
        keys += length;
    }
    return value;
}
