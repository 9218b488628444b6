/* One job for all requests that ask for the same result at once. It is the first request's, and
 * goes on as long as any of their clients waits. */
#pragma once

#include "server/http/request.h"

/* For a job that uses the result cache, under the name that fv_fetches_use_cache gave. `next` finds
 * the request's `result` and `cache_outcome` set, unless the request has failed. */
void fv_single_flight_run(FvRequest *request, FvHex name, FvHandler *next);
