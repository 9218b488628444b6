/* What the tables add to the document. */
#pragma once

#include "server/common/json.h"

/* A path for each operation and algorithm, the query's options, and the formats. False without
 * memory. */
bool fv_openapi_add_tables(json_t *document);
