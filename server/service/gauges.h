/* The service's present state in numbers, for /metrics and /v1/device. Any thread may call it. */
#pragma once

#include "server/common/json.h"
#include "server/service/service.h"

/* All metrics in Prometheus's text format, for the caller to free; NULL without memory. */
char *fv_gauges_text(FvService *service);
json_t *fv_gauges_memory(FvService *service);

/* The first GPU's name and versions, with the memory and the counts of all added up. */
FvDeviceInfo fv_gauges_all_gpus(FvService *service);
/* A list, which is empty on the CPU. NULL without memory. */
json_t *fv_gauges_each_gpu(FvService *service);
