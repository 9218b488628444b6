/* The daemon's settings. Each is a flag, a FOVEA_ variable and a key of the INI file, in that order
 * of precedence. They are read once, before other threads start, and then do not change. */
#pragma once

#include "backend/backend.h"

#include <stdio.h>

typedef enum { FV_BACKEND_AUTO, FV_BACKEND_CUDA, FV_BACKEND_CPU } FvBackendChoice;

typedef struct {
    char **items;
    int count;
} FvWords;

enum { FV_MAX_GPUS = 16, FV_MAX_SOURCES = 32 };

/* As CUDA numbers them. A count of 0 means all, of which the first is 0 too. */
typedef struct {
    int ordinals[FV_MAX_GPUS];
    int count;
} FvGpuList;

/* A text that was not set is NULL. Times are in seconds. */
typedef struct {
    char *config;
    FvWords listen;
    char *tls_cert, *tls_key;

    char *token_file;
    bool allow_anonymous;
    FvWords cors_origin, allowed_host;
    int rate;

    FvBackendChoice backend;
    char *cuda_module;
    FvGpuList gpu;
    FvCompiling compile;
    int threads, http_threads, lanes;
    char *cache_dir;
    bool sandbox;

    size_t memory, gpu_memory;
    size_t max_body, max_pixels;
    size_t max_vertices, max_edges, max_unzipped;
    int max_steps, max_queue, max_connections;
    double timeout, stuck_timeout, client_timeout, drain_delay, drain_timeout;
    size_t min_rate;

    char *state_dir, *signing_key_file;
    bool state_dir_is_default;
    size_t store_size, store_share, image_cache; /* a store_share of 0 is no limit */
    double image_ttl, job_ttl, job_timeout;
    int max_jobs, max_watchers;

    FvWords source, preset, public_preset;
    double source_timeout, source_ttl, max_age;
    bool prefer_avif;
    char *source_ca_file;
    size_t result_cache;
    char *s3_endpoint, *s3_region, *s3_key_file;

    char *imgproxy_prefix, *imgproxy_base_url, *imgproxy_watermark;
    FvWords imgproxy_key, imgproxy_salt, imgproxy_preset;
    int imgproxy_signature_size;

    char *broker, *broker_password_file, *broker_ca_file;
    double broker_timeout, claim_timeout;
    char *blobs, *blobs_key_file, *blobs_region;

    int log_level;
} FvSettings;

/* `flags` ends with NULL. Free the settings after a failure too. */
bool fv_settings_read(FvSettings *settings, char *const *flags, FvError *error);
void fv_settings_free(FvSettings *settings);

/* The VALUE of the first NAME=VALUE with this name, or NULL. */
const char *fv_entry_find(const FvWords *entries, const char *name);

void fv_settings_print_help(FILE *out);
