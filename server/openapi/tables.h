/* What the tables add to the document. Each returns false without memory. */
#pragma once

#include "server/common/json.h"

/* steps.c: a path for each operation, the query's options, and the formats. */
bool fv_openapi_add_steps(json_t *document);

/* graphs.c: a path for each algorithm. */
bool fv_openapi_add_graphs(json_t *document);
