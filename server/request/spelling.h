/* Spells a JSON pipeline's steps and values as a URL would, so that one parser reads both. */
#pragma once

#include "core/error.h"
#include "server/common/json.h"

/* `steps` is a text, an object such as {"op": "resize", "width": 200}, or a list of those. The
 * results are for the caller to free, and NULL after a failure. */
char *fv_spell_steps(json_t *steps, FvError *error);
char *fv_spell_value(const char *key, json_t *value, FvError *error);
