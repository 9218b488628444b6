/* The API as an OpenAPI 3.1 document. The JSON files beside this one hold what is fixed, and the
 * tables of operations, algorithms, options, formats and routes give the rest. */
#pragma once

#include "server/common/json.h"

/* What the router knows of a path. */
typedef struct {
    const char *methods; /* as Allow lists them */
    bool needs_token;
} FvPathRules;

/* The document, for the caller to free; NULL without memory. Any thread may call it. */
json_t *fv_openapi(FvPathRules (*rules_of)(const char *path), bool has_tokens);
