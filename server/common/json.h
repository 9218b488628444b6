/* What jansson lacks. Its constructors give NULL when memory runs out, and json_pack passes a NULL
 * on; so do these, so that a document needs one check, at its end. */
#pragma once

#include "core/base.h"

#include <jansson.h>

/* Null for NaN and the infinities. */
json_t *fv_json_real(double value);
/* A string from any bytes, valid UTF-8 or not; null for NULL. */
json_t *fv_json_text(const char *raw);
/* An array from a list that ends with NULL, or is NULL. */
json_t *fv_json_strings(const char *const *list);

/* Both take over `value`. If it cannot be added, they free the container and set it to NULL. */
void fv_json_push(json_t **array, json_t *value);
void fv_json_set(json_t **object, const char *key, json_t *value);

/* Takes over `value`, and gives its text for the caller to free, or NULL. */
char *fv_json_dump(json_t *value);
/* The same with a line end, as a reply's body. */
char *fv_json_document(json_t *value);
