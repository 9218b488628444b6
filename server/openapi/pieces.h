/* Small parts of the document. Each result is the caller's, and NULL without memory. */
#pragma once

#include "ops/op.h"
#include "server/common/json.h"

/* {"$ref": "#/components/KIND/NAME"} */
json_t *fv_openapi_ref(const char *kind, const char *name);

/* A row of a parameter table, as a parameter of the query. */
json_t *fv_openapi_parameter(const FvParam *param);

/* The path item of a POST that runs at once or as a job. It takes over `parameters` and `body`. */
json_t *fv_openapi_post(const char *id, const char *tag, const char *summary, json_t *parameters,
                        json_t *body, const char *response);

/* Adds the headers that make a request a job to a list of parameters. */
void fv_openapi_add_job_headers(json_t **parameters);

/* What lies in `value` at a path of keys such as "components schemas", or NULL. It is lent. */
json_t *fv_openapi_at(json_t *value, const char *keys);
