/* The service's present state in numbers, for /metrics and /v1/device. Any thread may call it. */
#pragma once

#include "server/json.h"
#include "server/service.h"

/* All metrics in Prometheus's text format, for the caller to free; NULL without memory. */
char *fv_gauges_text(FvService *service);
json_t *fv_gauges_memory(FvService *service);
