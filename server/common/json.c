#include "server/common/json.h"

#include "core/utf8.h"
#include "server/common/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *fv_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *fv_json_text(const char *raw)
{
    if (!raw)
        return json_null();
    json_t *string = json_string(raw);
    char *mended = string ? NULL : malloc(3 * strlen(raw) + 1), *at = mended;
    if (!mended)
        return string;
    *at = '\0';
    for (const char *end = raw + strlen(raw); raw < end; raw++) {
        size_t valid = fv_valid_utf8_size((FvBytes){(const uint8_t *)raw, (size_t)(end - raw)});
        at = mempcpy(at, raw, valid);
        raw += valid;
        at = stpcpy(at, *raw ? "\ufffd" : "");
    }
    string = json_string(mended);
    free(mended);
    return string;
}

json_t *fv_json_strings(const char *const *list)
{
    json_t *array = json_array();
    for (; list && *list; list++)
        fv_json_push(&array, json_string(*list));
    return array;
}

void fv_json_push(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

void fv_json_set(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

/* Not json_dumps, which leaves out a key for which it finds no memory, and goes on. */
static char *dump(json_t *value, const char *ending)
{
    FvMemstream memstream;
    FILE *out = fv_memstream_open(&memstream);
    bool dumped = out && json_dumpf(value, out, JSON_COMPACT | JSON_REAL_PRECISION(15)) == 0 &&
                  fputs(ending, out) >= 0;
    json_decref(value);
    return fv_memstream_close(&memstream, dumped);
}

char *fv_json_dump(json_t *value)
{
    return dump(value, "");
}

char *fv_json_document(json_t *value)
{
    return dump(value, "\n");
}
