/* The table of operations as JSON. */
#pragma once

#include "server/json.h"

/* {"ops": [...]}, for the caller to free; NULL without memory. */
json_t *fv_catalog(void);
