#include "server/settings/table.h"

#include "graph/graph.h"
#include "ops/pipeline.h"
#include "server/common/log.h"
#include "server/common/text.h"

#include <string.h>

static const char *const backends[] = {"auto", "cuda", "cpu", NULL};
static const char *const compilings[] = {"auto", "always", "never", NULL};

#define ROW(key, field, kind, text, ...)                                                 \
    {                                                                                    \
        .name = (key), .offset = offsetof(FvSettings, field), .type = FV_SETTING_##kind, \
        .preset = (text), .help = __VA_ARGS__                                            \
    }
#define RANGE(low, high) .min = (low), .max = (high)
#define AT_LEAST(low) RANGE(low, 0x1p50)
#define DAY 86400

const FvSetting fv_settings_table[] = {
    ROW("config", config, PATH, NULL, "An INI file with more of these settings"),
    ROW("listen", listen, WORDS, "127.0.0.1:8420", "HOST:PORT, [IPV6]:PORT or unix:PATH"),
    ROW("tls-cert", tls_cert, PATH, NULL,
        "A certificate chain in PEM; with it, the daemon speaks HTTPS"),
    ROW("tls-key", tls_key, PATH, NULL, "The certificate's key, in PEM"),

    ROW("token-file", token_file, PATH, NULL, "Bearer tokens, one a line"),
    ROW("rate", rate, NUMBER, "0", "Requests a second for each client; 0 is any", RANGE(0, 1e6)),
    ROW("cors-origin", cors_origin, WORDS, NULL, "Origins whose pages may call the daemon"),
    ROW("allowed-host", allowed_host, WORDS, NULL, "Host names that it answers to without tokens"),
    ROW("allow-anonymous", allow_anonymous, SWITCH, "no", "Listen beyond loopback without tokens"),

    ROW("backend", backend, CHOICE, "auto", "Where steps run", .choices = backends),
    ROW("gpu", gpu, GPUS, "0", "Which GPUs, as CUDA numbers them, or all"),
    ROW("cuda-module", cuda_module, PATH, NULL, "fovea-cuda.so, if it is not beside the program"),
    ROW("threads", threads, NUMBER, "auto", "Cores to compute, decode and encode on",
        RANGE(1, 1024)),
    ROW("http-threads", http_threads, NUMBER, "auto", "Threads that serve connections",
        RANGE(1, 64)),
    ROW("lanes", lanes, NUMBER, "auto", "Jobs that compute at once", RANGE(1, 64)),
    ROW("compile", compile, CHOICE, "auto", "When pointwise steps get kernels of their own",
        .choices = compilings),
    ROW("cache-dir", cache_dir, PATH, NULL, "For CUDA's compiled kernels, and the result cache"),
    ROW("sandbox", sandbox, SWITCH, "yes",
        "Run other libraries' codecs in helper processes; on unless =no"),

    ROW("memory", memory, BYTES, "auto", "Budget of uploads, jobs and unsent replies",
        AT_LEAST(16 * FV_MIB)),
    ROW("gpu-memory", gpu_memory, BYTES, "auto", "Budget of each GPU's memory",
        AT_LEAST(16 * FV_MIB)),
    ROW("max-body", max_body, BYTES, "256MiB", "The largest upload or original", AT_LEAST(1)),
    ROW("max-pixels", max_pixels, PIXELS, "128M", "The most pixels of any image in a job",
        AT_LEAST(1)),
    ROW("max-vertices", max_vertices, COUNT, "128M", "The most vertices of a graph",
        RANGE(1, FV_MAX_VERTICES)),
    ROW("max-edges", max_edges, COUNT, "256M", "The most edges that a graph's file lists",
        RANGE(1, FV_MAX_EDGES)),
    ROW("max-unzipped", max_unzipped, BYTES, "auto", "The most that a graph in gzip expands to",
        AT_LEAST(1)),
    ROW("max-steps", max_steps, NUMBER, "32", "The most steps in a request",
        RANGE(1, FV_MAX_STEPS)),
    ROW("max-queue", max_queue, NUMBER, "256", "Jobs that may wait for a lane", RANGE(0, 65536)),
    ROW("max-connections", max_connections, NUMBER, "4096", "Connections of authenticated callers",
        RANGE(1, 1 << 20)),
    ROW("timeout", timeout, SECONDS, "60s", "A job's deadline, waiting included",
        RANGE(0.001, DAY)),
    ROW("stuck-timeout", stuck_timeout, SECONDS, "30s",
        "A job that takes this long to stop fails the probes", RANGE(0.1, DAY)),
    ROW("client-timeout", client_timeout, SECONDS, "30s",
        "How long a client may be silent, or take over its headers", RANGE(1, DAY)),
    ROW("min-rate", min_rate, BYTES, "16KiB",
        "Bytes a second that an upload or a download must average", AT_LEAST(1)),
    ROW("drain-delay", drain_delay, SECONDS, "0s",
        "How long it fails /readyz and serves on, before it drains", RANGE(0, DAY)),
    ROW("drain-timeout", drain_timeout, SECONDS, "30s", "How long requests may go on after SIGTERM",
        RANGE(0, DAY)),

    ROW("state-dir", state_dir, PATH, NULL, "For stored images and asynchronous jobs"),
    ROW("store-size", store_size, BYTES, "10GiB", "The most that they may take", AT_LEAST(1)),
    ROW("store-share", store_share, BYTES, "0", "The most of that for one client; 0 is all",
        AT_LEAST(0)),
    ROW("image-ttl", image_ttl, SECONDS, "24h", "How long an image is kept",
        RANGE(1, 36500.0 * DAY)),
    ROW("image-cache", image_cache, BYTES, "auto", "Memory for stored images that stay decoded",
        AT_LEAST(1)),
    ROW("signing-key-file", signing_key_file, PATH, NULL,
        "For signed URLs; by default one is made in state-dir"),
    ROW("job-ttl", job_ttl, SECONDS, "24h", "How long an asynchronous job is kept after its end",
        RANGE(1, 36500.0 * DAY)),
    ROW("job-timeout", job_timeout, SECONDS, "1h", "Its deadline, from when it begins",
        RANGE(0.001, 7 * DAY)),
    ROW("max-jobs", max_jobs, NUMBER, "10000", "Asynchronous jobs that one client may have waiting",
        RANGE(1, 1e6)),
    ROW("max-watchers", max_watchers, NUMBER, "256", "Long polls and event streams at once",
        RANGE(0, 65536)),

    ROW("source", source, ENTRIES, NULL,
        "Originals at a file://, http(s):// or s3:// URL; repeatable"),
    ROW("preset", preset, ENTRIES, NULL, "STEPS[?QUERY] for a source, under a name; repeatable"),
    ROW("public-preset", public_preset, WORDS, NULL, "Presets that need no token or signature"),
    ROW("source-ca-file", source_ca_file, PATH, NULL,
        "Private CAs of https:// origins and buckets"),
    ROW("source-timeout", source_timeout, SECONDS, "10s", "How long an origin may take over a file",
        RANGE(0.1, DAY)),
    ROW("source-ttl", source_ttl, SECONDS, "0s", "How long a file at an origin counts as unchanged",
        RANGE(0, 366.0 * DAY)),
    ROW("max-age", max_age, SECONDS, "1h", "How long browsers and CDNs may keep a source's results",
        RANGE(0, 366.0 * DAY)),
    ROW("result-cache", result_cache, BYTES, "1GiB", "The most of them in cache-dir; 0 keeps none",
        AT_LEAST(0)),
    ROW("prefer-avif", prefer_avif, SWITCH, "no", "format=auto gives browsers AVIF, not WebP"),
    ROW("s3-endpoint", s3_endpoint, URL, NULL,
        "https://HOST, for s3:// sources that are not at AWS"),
    ROW("s3-region", s3_region, NAME, "us-east-1", "Their region"),
    ROW("s3-key-file", s3_key_file, PATH, NULL, "ACCESS_KEY:SECRET_KEY for them"),

    ROW("imgproxy-prefix", imgproxy_prefix, NAME, NULL, "A path, such as /, for imgproxy's URLs"),
    ROW("imgproxy-key", imgproxy_key, WORDS, NULL, "Their keys, in hexadecimal"),
    ROW("imgproxy-salt", imgproxy_salt, WORDS, NULL, "A salt for each key, in hexadecimal"),
    ROW("imgproxy-signature-size", imgproxy_signature_size, NUMBER, "32", "Bytes of a signature",
        RANGE(1, 32)),
    ROW("imgproxy-base-url", imgproxy_base_url, URL, NULL, "Goes before their sources' URLs"),
    ROW("imgproxy-preset", imgproxy_preset, ENTRIES, NULL,
        "imgproxy's options under a name; repeatable"),
    ROW("imgproxy-watermark", imgproxy_watermark, NAME, NULL, "SOURCE/FILE, for their option wm"),

    ROW("broker", broker, URL, NULL, "redis://HOST:PORT, to share images and jobs with a fleet"),
    ROW("broker-password-file", broker_password_file, PATH, NULL, "The broker's password"),
    ROW("broker-ca-file", broker_ca_file, PATH, NULL,
        "For rediss://, in place of the system's CAs"),
    ROW("broker-timeout", broker_timeout, SECONDS, "2s",
        "A broker that is silent this long is away", RANGE(0.5, 600)),
    ROW("claim-timeout", claim_timeout, SECONDS, "10s", "How soon a silent daemon loses its jobs",
        RANGE(1, DAY)),
    ROW("blobs", blobs, URL, NULL, "https://HOST/BUCKET, to keep a fleet's files in S3"),
    ROW("blobs-key-file", blobs_key_file, PATH, NULL, "ACCESS_KEY:SECRET_KEY for that bucket"),
    ROW("blobs-region", blobs_region, NAME, "us-east-1", "The bucket's region"),

    ROW("log-level", log_level, CHOICE, "info", "From info on, each request is logged",
        .choices = fv_log_level_names),
    {0},
};

_Static_assert(FV_COUNT(fv_settings_table) <= FV_MAX_SETTINGS, "raise FV_MAX_SETTINGS");

void fv_settings_print_help(FILE *out)
{
    static const char *const placeholders[] = {
        [FV_SETTING_PATH] = "PATH",
        [FV_SETTING_WORDS] = "LIST",
        [FV_SETTING_SWITCH] = "",
        [FV_SETTING_CHOICE] = "",
        [FV_SETTING_NUMBER] = "N",
        [FV_SETTING_PIXELS] = "N",
        [FV_SETTING_BYTES] = "SIZE",
        [FV_SETTING_SECONDS] = "TIME",
        [FV_SETTING_COUNT] = "N",
        [FV_SETTING_URL] = "URL",
        [FV_SETTING_NAME] = "NAME",
        [FV_SETTING_GPUS] = "LIST",
        [FV_SETTING_ENTRIES] = "NAME=VALUE",
    };
    for (const FvSetting *setting = fv_settings_table; setting->name; setting++) {
        char usage[80] = "";
        fv_append(usage, sizeof usage, "--%s %s", setting->name, placeholders[setting->type]);
        for (int i = 0; setting->choices && setting->choices[i]; i++)
            fv_append(usage, sizeof usage, "%s%s", i ? "|" : "", setting->choices[i]);
        fprintf(out, "  %-26s  %s", usage, setting->help);
        if (setting->preset && setting->type != FV_SETTING_SWITCH)
            fprintf(out, " (%s)", setting->preset);
        fputc('\n', out);
    }
}

const char *fv_entry_find(const FvWords *entries, const char *name)
{
    size_t length = strlen(name);
    for (int i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i];
        if (strcspn(entry, "=") == length && strncmp(entry, name, length) == 0 && entry[length])
            return entry + length + 1;
    }
    return NULL;
}
