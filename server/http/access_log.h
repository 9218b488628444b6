/* Each request's id, its line in the log, and its count in the metrics. */
#pragma once

#include "server/http/request.h"

void fv_access_log_begin(FvRequest *request);
/* `sent` is whether the whole reply left. */
void fv_access_log_end(const FvRequest *request, bool sent);
