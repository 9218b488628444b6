/* The front end for steps in JSON. */
#pragma once

#include "ops/pipeline/step_list.h"
#include "server/common/json.h"

/* `steps` is a text, an object such as {"op": "resize", "width": 200}, or a list of those. */
bool fv_json_read_steps(json_t *steps, FvStepList *list, FvError *error);
/* The value of a parameter or an option as text, for the caller to free; NULL after a failure. */
char *fv_json_value_text(const char *key, json_t *value, FvError *error);
