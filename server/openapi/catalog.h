/* The table of operations as JSON. */
#pragma once

#include "ops/op.h"
#include "server/common/json.h"

/* {"ops": [...]}, for the caller to free; NULL without memory. */
json_t *fv_catalog(void);

/* A parameter's default or bound, in the parameter's own type. */
json_t *fv_catalog_value(const FvParam *param, double value);
