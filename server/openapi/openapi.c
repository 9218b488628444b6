#include "server/openapi/openapi.h"

#include "server/common/embedded.h"
#include "server/openapi/pieces.h"
#include "server/openapi/tables.h"

#include <string.h>

static json_t *load(const char *name)
{
    FvBytes file = fv_embedded(name)->content;
    return json_loadb((const char *)file.data, file.size, JSON_REJECT_DUPLICATES, NULL);
}

static json_t *load_fixed_parts(void)
{
    json_t *document = load("openapi/paths.json"), *components = load("openapi/components.json");
    fv_json_set(&components, "schemas", load("openapi/schemas.json"));
    fv_json_set(&document, "components", components);
    return document;
}

static bool complete_operation(json_t *item, const char *method, FvPathRules rules)
{
    json_t *operation = json_object_get(item, method);
    json_t *responses = json_object_get(operation, "responses");
    return !operation ||
           (json_object_set_new(responses, "4XX", fv_openapi_ref("responses", "Problem")) == 0 &&
            json_object_set_new(responses, "5XX", fv_openapi_ref("responses", "Problem")) == 0 &&
            json_object_set_new(operation, "security",
                                json_pack(rules.needs_token ? "[{s[]}]" : "[]", "token")) == 0);
}

/* Another method for the same operation, under an id with this ending. */
static json_t *twin_of(json_t *operation, const char *ending, const char *summary)
{
    json_t *twin = json_copy(operation);
    const char *id = json_string_value(json_object_get(operation, "operationId"));
    fv_json_set(&twin, "operationId", json_pack("s+", id, ending));
    fv_json_set(&twin, "summary", json_string(summary));
    return twin;
}

static json_t *head_of(json_t *get)
{
    json_t *head = twin_of(get, "Head", "The same as GET, without the body");
    fv_json_set(&head, "responses",
                json_pack("{s{ss} s{ss}}", "200", "description", "As for GET", "default",
                          "description", "As for GET"));
    return head;
}

static bool complete_path(json_t *item, FvPathRules rules)
{
    static const char *const methods[] = {"get", "post", "delete"};
    for (int i = 0; i < FV_COUNT(methods); i++)
        if (!complete_operation(item, methods[i], rules))
            return false;
    json_t *get = json_object_get(item, "get"), *post = json_object_get(item, "post");
    if (strstr(rules.methods, "HEAD") && json_object_set_new(item, "head", head_of(get)) != 0)
        return false;
    return !strstr(rules.methods, "PUT") ||
           json_object_set_new(item, "put", twin_of(post, "Put", "The same as POST")) == 0;
}

static bool complete_paths(json_t *paths, FvPathRules (*rules_of)(const char *), bool has_tokens)
{
    for (void *at = json_object_iter(paths); at; at = json_object_iter_next(paths, at)) {
        FvPathRules rules = rules_of(json_object_iter_key(at));
        rules.needs_token &= has_tokens;
        if (!complete_path(json_object_iter_value(at), rules))
            return false;
    }
    return true;
}

json_t *fv_openapi(FvPathRules (*rules_of)(const char *path), bool has_tokens)
{
    json_t *document = load_fixed_parts(), *info = json_object_get(document, "info");
    if (json_object_set_new(info, "version", json_string(FOVEA_VERSION)) == 0 &&
        fv_openapi_add_steps(document) && fv_openapi_add_graphs(document) &&
        complete_paths(json_object_get(document, "paths"), rules_of, has_tokens))
        return document;
    json_decref(document);
    return NULL;
}
