/* Counts of what the daemon has done, and their text for Prometheus. Any thread may call it, and
 * none takes a lock. */
#pragma once

#include "server/stages/job.h"

#include <stdatomic.h>

enum { FV_BUCKETS = 17, FV_STAGES = 4, FV_MAX_STATUS = 600 };

typedef struct {
    atomic_ullong counts[FV_BUCKETS]; /* each of its own range only */
    atomic_ullong nanoseconds;
} FvHistogram;

/* Zero-initialized, it has counted nothing. */
typedef struct {
    atomic_ullong requests[FV_MAX_STATUS];
    atomic_ullong bytes_in, bytes_out;
    FvHistogram job_seconds, stage_seconds[FV_STAGES];
} FvMetrics;

void fv_metrics_count_request(FvMetrics *metrics, int status, size_t bytes_in, size_t bytes_out);
void fv_metrics_count_job(FvMetrics *metrics, const FvTimes *times);

void fv_metrics_write(const FvMetrics *metrics, FILE *out);
/* One more, without labels. A name that ends in _total is a counter's, and any other a gauge's. */
void fv_metric_write(FILE *out, const char *name, const char *help, double value);
