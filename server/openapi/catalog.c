#include "server/openapi/catalog.h"

json_t *fv_catalog_value(const FvParam *param, double value)
{
    switch (param->type) {
    case FV_PARAM_INTEGER:
        return json_integer((json_int_t)value);
    case FV_PARAM_FLAG:
        return json_boolean(value != 0);
    case FV_PARAM_CHOICE:
        return json_string(param->choices[(int)value]);
    default:
        return fv_json_real(value);
    }
}

static json_t *describe_param(const FvParam *param)
{
    static const char *const types[] = {
        [FV_PARAM_REAL] = "real",     [FV_PARAM_INTEGER] = "integer", [FV_PARAM_FLAG] = "flag",
        [FV_PARAM_CHOICE] = "choice", [FV_PARAM_LIST] = "list",       [FV_PARAM_IMAGE] = "image",
        [FV_PARAM_TEXT] = "text",
    };
    json_t *entry = json_pack("{ss ss ss sb}", "name", param->name, "type", types[param->type],
                              "help", param->help, "required", param->presence == FV_REQUIRED);
    if (param->presence == FV_HAS_DEFAULT)
        fv_json_set(&entry, "default", fv_catalog_value(param, param->preset));
    if (param->type == FV_PARAM_CHOICE) {
        fv_json_set(&entry, "choices", fv_json_strings(param->choices));
    } else if (param->type == FV_PARAM_TEXT) {
        fv_json_set(&entry, "max_bytes", json_integer((json_int_t)param->max));
    } else if (param->type != FV_PARAM_FLAG && param->type != FV_PARAM_IMAGE) {
        fv_json_set(&entry, "min", fv_catalog_value(param, param->min));
        fv_json_set(&entry, "max", fv_catalog_value(param, param->max));
    }
    if (fv_is_color(param))
        fv_json_set(&entry, "format", json_string("color"));
    return entry;
}

static json_t *describe_op(const FvFamily *family, const FvOpDef *op)
{
    json_t *params = json_array();
    for (int i = 0; i < op->param_count; i++)
        fv_json_push(&params, describe_param(&op->params[i]));
    return json_pack("{ss ss ss sb so so}", "name", op->name, "family", family->name, "summary",
                     op->summary, "measures", op->measures, "params", params, "examples",
                     fv_json_strings(op->examples));
}

json_t *fv_catalog(void)
{
    json_t *ops = json_array();
    for (const FvFamily *const *family = fv_families; *family; family++)
        for (const FvOpDef *const *op = (*family)->ops; *op; op++)
            fv_json_push(&ops, describe_op(*family, *op));
    return json_pack("{so}", "ops", ops);
}
