/* A request's query, percent-decoded. Its texts last as long as the request. */
#pragma once

#include "server/http/request.h"

/* A key without a value has an empty one. A signature's keys are left out. */
bool fv_query_read(FvRequest *request, FvQuery *query);
