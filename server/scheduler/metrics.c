#include "server/scheduler/metrics.h"

#include <math.h>
#include <string.h>

static const double bounds[FV_BUCKETS] = {0.0005, 0.001, 0.0025, 0.005, 0.01,    0.025,
                                          0.05,   0.1,   0.25,   0.5,   1,       2.5,
                                          5,      10,    30,     60,    INFINITY};

static void observe(FvHistogram *histogram, double seconds)
{
    int bucket = 0;
    while (seconds > bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->nanoseconds += (unsigned long long)(seconds * 1e9);
}

void fv_metrics_count_request(FvMetrics *metrics, int status, size_t bytes_in, size_t bytes_out)
{
    metrics->requests[FV_CLAMP(status, 0, FV_MAX_STATUS - 1)]++;
    metrics->bytes_in += bytes_in;
    metrics->bytes_out += bytes_out;
}

void fv_metrics_count_job(FvMetrics *metrics, const FvTimes *times)
{
    const double stages[FV_STAGES] = {times->queue, times->decode, times->compute, times->encode};
    double sum = 0;
    for (int i = 0; i < FV_STAGES; i++) {
        observe(&metrics->stage_seconds[i], stages[i]);
        sum += stages[i];
    }
    observe(&metrics->job_seconds, sum);
}

static void write_head(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP fovea_%s %s\n# TYPE fovea_%s %s\n", name, help, name, type);
}

void fv_metric_write(FILE *out, const char *name, const char *help, double value)
{
    write_head(out, name, strstr(name, "_total") ? "counter" : "gauge", help);
    fprintf(out, "fovea_%s %.15g\n", name, value);
}

/* `label` may be empty. */
static void write_histogram(FILE *out, const char *name, const char *label,
                            const FvHistogram *histogram)
{
    unsigned long long count = 0;
    for (int i = 0; i < FV_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (isfinite(bounds[i]))
            snprintf(bound, sizeof bound, "%g", bounds[i]);
        count += histogram->counts[i];
        fprintf(out, "fovea_%s_bucket{%s%sle=\"%s\"} %llu\n", name, label, *label ? "," : "", bound,
                count);
    }
    char labels[64] = "";
    if (*label)
        snprintf(labels, sizeof labels, "{%s}", label);
    fprintf(out, "fovea_%s_sum%s %.9f\n", name, labels, (double)histogram->nanoseconds * 1e-9);
    fprintf(out, "fovea_%s_count%s %llu\n", name, labels, count);
}

void fv_metrics_write(const FvMetrics *metrics, FILE *out)
{
    static const char *const stages[FV_STAGES] = {"stage=\"queue\"", "stage=\"decode\"",
                                                  "stage=\"compute\"", "stage=\"encode\""};
    write_head(out, "requests_total", "counter", "Requests by status; 499 if the client left");
    for (int status = 0; status < FV_MAX_STATUS; status++) {
        /* A rate misses the first of a series that was not there at 0. */
        bool alerted_on = status == 200 || status == 500 || status == 503 || status == 507;
        unsigned long long count = metrics->requests[status];
        if (count > 0 || alerted_on)
            fprintf(out, "fovea_requests_total{status=\"%d\"} %llu\n", status, count);
    }
    fv_metric_write(out, "received_bytes_total", "Of requests' bodies", (double)metrics->bytes_in);
    fv_metric_write(out, "sent_bytes_total", "Of replies' bodies", (double)metrics->bytes_out);
    write_head(out, "job_seconds", "histogram", "From a whole upload to a ready reply");
    write_histogram(out, "job_seconds", "", &metrics->job_seconds);
    write_head(out, "stage_seconds", "histogram", "The same time, by stage");
    for (int i = 0; i < FV_STAGES; i++)
        write_histogram(out, "stage_seconds", stages[i], &metrics->stage_seconds[i]);
}
