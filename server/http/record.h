/* What is noted of each request: its id, its line in the log, and its part in the metrics. */
#pragma once

#include "server/http/request.h"

void fv_record_begin(FvRequest *request);
/* `sent` is whether the whole reply left. */
void fv_record_end(const FvRequest *request, bool sent);
