/* Files in an S3 bucket, through libcurl, which signs the requests. */
#include "core/clock.h"
#include "server/store/blobs.h"
#include "server/store/fleet/blob_store.h"
#include "server/store/fleet/credentials.h"
#include "server/store/fleet/library.h"
#include "server/store/kind.h"

#include <curl/curl.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUNCTIONS(X)      \
    X(curl_global_init)   \
    X(curl_easy_init)     \
    X(curl_easy_setopt)   \
    X(curl_easy_perform)  \
    X(curl_easy_getinfo)  \
    X(curl_easy_strerror) \
    X(curl_easy_reset)    \
    X(curl_easy_cleanup)  \
    X(curl_slist_append)  \
    X(curl_slist_free_all)

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} curl;

#define SET(handle, option, value) (curl.curl_easy_setopt)(handle, CURLOPT_##option, value)

enum { MAX_IDLE_HANDLES = 32, ATTEMPTS = 4, CONNECT_SECONDS = 3, STALL_SECONDS = 10 };
/* A circuit breaker: after a timeout all calls fail at once for this long, and then one tries. */
#define COOLDOWN_SECONDS 2.0

typedef struct {
    FvBlobStore base;
    char url[512], provider[96];
    FvCredentials credentials;
    struct curl_slist *headers;
    _Atomic double cooldown_until; /* 0 while it answers */

    pthread_mutex_t lock;         /* guards the rest */
    CURL *idle[MAX_IDLE_HANDLES]; /* each keeps its connection */
    int idle_count;
} Bucket;

typedef struct {
    const char *method, *name;
    FvBytes upload;              /* no data if there is none */
    int file;                    /* for the download, or -1 */
    const FvCancelToken *cancel; /* or NULL */

    CURL *handle;
    long status;
    int file_error;
    char error_xml[512]; /* the start of an error's XML */
} Transfer;

static size_t take_bytes(const char *data, size_t one, size_t size, void *context)
{
    (void)one;
    Transfer *transfer = context;
    (curl.curl_easy_getinfo)(transfer->handle, CURLINFO_RESPONSE_CODE, &transfer->status);
    if (transfer->status != 200 || transfer->file < 0)
        fv_append(transfer->error_xml, sizeof transfer->error_xml, "%.*s", (int)size, data);
    else if (!fv_write_all(transfer->file, (FvBytes){(const uint8_t *)data, size}))
        transfer->file_error = errno;
    return transfer->file_error ? 0 : size;
}

static int on_progress(void *transfer, curl_off_t download_total, curl_off_t downloaded,
                       curl_off_t upload_total, curl_off_t uploaded)
{
    (void)download_total, (void)downloaded, (void)upload_total, (void)uploaded;
    return !fv_cancel_check(((Transfer *)transfer)->cancel, &(FvError){0});
}

static void prepare(const Bucket *bucket, Transfer *transfer)
{
    CURL *handle = transfer->handle;
    char url[sizeof bucket->url + 64];
    snprintf(url, sizeof url, "%s/%s", bucket->url, transfer->name);
    curl.curl_easy_reset(handle);
    SET(handle, URL, url);
    SET(handle, CUSTOMREQUEST, transfer->method);
    SET(handle, NOBODY, (long)(strcmp(transfer->method, "HEAD") == 0));
    SET(handle, AWS_SIGV4, bucket->provider);
    SET(handle, USERNAME, bucket->credentials.access_key);
    SET(handle, PASSWORD, bucket->credentials.secret_key);
    SET(handle, HTTPHEADER, bucket->headers);
    SET(handle, NOSIGNAL, 1L);
    SET(handle, CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    SET(handle, LOW_SPEED_LIMIT, 1L);
    SET(handle, LOW_SPEED_TIME, (long)STALL_SECONDS);
    SET(handle, BUFFERSIZE, 256 * 1024L);
    SET(handle, WRITEFUNCTION, take_bytes);
    SET(handle, WRITEDATA, transfer);
    SET(handle, NOPROGRESS, 0L);
    SET(handle, XFERINFOFUNCTION, on_progress);
    SET(handle, XFERINFODATA, transfer);
    if (transfer->upload.data) {
        SET(handle, POSTFIELDSIZE_LARGE, (curl_off_t)transfer->upload.size);
        SET(handle, POSTFIELDS, transfer->upload.data);
    }
}

static CURL *borrow_handle(Bucket *bucket)
{
    pthread_mutex_lock(&bucket->lock);
    CURL *handle = bucket->idle_count > 0 ? bucket->idle[--bucket->idle_count] : NULL;
    pthread_mutex_unlock(&bucket->lock);
    return handle ? handle : curl.curl_easy_init();
}

static void return_handle(Bucket *bucket, CURL *handle)
{
    pthread_mutex_lock(&bucket->lock);
    bool is_kept = bucket->idle_count < MAX_IDLE_HANDLES;
    if (is_kept)
        bucket->idle[bucket->idle_count++] = handle;
    pthread_mutex_unlock(&bucket->lock);
    if (!is_kept)
        curl.curl_easy_cleanup(handle);
}

/* S3 throttles, fails or drops a connection now and then, and expects the request again. */
static bool is_transient(CURLcode code, const Transfer *transfer)
{
    if (code == CURLE_OK)
        return transfer->status >= 500 || transfer->status == 429 || transfer->status == 408 ||
               strstr(transfer->error_xml, "<Code>RequestTimeout<");
    return code == CURLE_SEND_ERROR || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING ||
           code == CURLE_PARTIAL_FILE || code == CURLE_SSL_CONNECT_ERROR || code == CURLE_HTTP2 ||
           code == CURLE_HTTP2_STREAM;
}

/* Drops what a broken download has written. */
static bool rewind_file(int file)
{
    return file < 0 || (ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0);
}

static CURLcode perform(Bucket *bucket, Transfer *transfer)
{
    transfer->handle = borrow_handle(bucket);
    if (!transfer->handle)
        return CURLE_OUT_OF_MEMORY;
    prepare(bucket, transfer);
    CURLcode code;
    for (int attempt = 1;; attempt++) {
        transfer->error_xml[0] = '\0';
        code = curl.curl_easy_perform(transfer->handle);
        (curl.curl_easy_getinfo)(transfer->handle, CURLINFO_RESPONSE_CODE, &transfer->status);
        if (!is_transient(code, transfer) || attempt == ATTEMPTS || !rewind_file(transfer->file))
            break;
        usleep(25000 << attempt);
    }
    return_handle(bucket, transfer->handle);
    return code;
}

static CURLcode perform_unless_cooling_down(Bucket *bucket, Transfer *transfer)
{
    double until = bucket->cooldown_until;
    if (until > 0 && (fv_now() < until ||
                      !atomic_compare_exchange_strong(&bucket->cooldown_until, &until, INFINITY)))
        return CURLE_OPERATION_TIMEDOUT;
    CURLcode code = perform(bucket, transfer);
    bucket->cooldown_until = code == CURLE_OPERATION_TIMEDOUT ? fv_now() + COOLDOWN_SECONDS : 0;
    return code;
}

/* Only the error's code is quoted: the rest of its XML may hold the access key. */
static bool check_status(const Transfer *transfer, FvError *error)
{
    if (transfer->status / 100 == 2)
        return true;
    const char *tag = strstr(transfer->error_xml, "<Code>");
    const char *code = tag ? tag + strlen("<Code>") : "";
    if (transfer->status == 404 && !transfer->upload.data && !strstr(code, "NoSuchBucket"))
        return fv_fail_as_gone(error);
    return fv_fail(error, FV_BUSY,
                   "The fleet's bucket answers %ld %.*s. Try again; if that lasts, check the "
                   "settings blobs, blobs-key-file and blobs-region.",
                   transfer->status, (int)FV_MIN(strcspn(code, "<"), 40), code);
}

static bool run(FvBlobStore *blob_store, Transfer *transfer, FvError *error)
{
    CURLcode code = perform_unless_cooling_down((Bucket *)blob_store, transfer);
    if (transfer->file_error)
        return fv_fail_disk(error, "copy a file", transfer->file_error);
    if (code == CURLE_ABORTED_BY_CALLBACK)
        return fv_cancel_check(transfer->cancel, error);
    if (code != CURLE_OK)
        return fv_fail(error, FV_BUSY, "The fleet's bucket is away (%s). Try again shortly.",
                       curl.curl_easy_strerror(code));
    return check_status(transfer, error);
}

static bool put(FvBlobStore *blob_store, const char *name, FvBytes content, FvError *error)
{
    FvBytes upload = content.data ? content : fv_bytes_of("");
    return run(blob_store, &(Transfer){"PUT", name, upload, .file = -1}, error);
}

static bool get(FvBlobStore *blob_store, const char *name, size_t size, int file,
                const FvCancelToken *cancel, FvError *error)
{
    return run(blob_store, &(Transfer){"GET", name, .file = file, .cancel = cancel}, error) &&
           (lseek(file, 0, SEEK_CUR) == (off_t)size ||
            fv_fail(error, FV_INTERNAL, "The bucket's file %s has been changed from outside.",
                    name));
}

static bool lacks(FvBlobStore *blob_store, const char *name, size_t size)
{
    (void)size;
    FvError error = {0};
    return !run(blob_store, &(Transfer){"HEAD", name, .file = -1}, &error) &&
           error.status == FV_NOT_FOUND;
}

static bool remove_file(FvBlobStore *blob_store, const char *name, FvError *error)
{
    FvError cause = {0};
    return run(blob_store, &(Transfer){"DELETE", name, .file = -1}, &cause) ||
           cause.status == FV_NOT_FOUND || fv_fail(error, cause.status, "%s", cause.detail);
}

static void close_bucket(FvBlobStore *blob_store)
{
    Bucket *bucket = (Bucket *)blob_store;
    while (bucket->idle_count > 0)
        curl.curl_easy_cleanup(bucket->idle[--bucket->idle_count]);
    curl.curl_slist_free_all(bucket->headers);
    free(bucket);
}

/* Takes only what needs no escaping, since libcurl's versions sign that differently. */
static bool read_url(Bucket *bucket, const FvSettings *settings, FvError *error)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    const char *url = settings->blobs, *region = settings->blobs_region;
    bool is_http = strncmp(url, "http://", 7) == 0 || strncmp(url, "https://", 8) == 0;
    size_t length = strlen(url);
    while (length > 0 && url[length - 1] == '/')
        length--;
    snprintf(bucket->url, sizeof bucket->url, "%.*s", (int)length, url);
    const char *path = is_http ? strchr(bucket->url + FV_MIN(length, 8), '/') : NULL;
    if (!path || path[strspn(path, plain)] || strchr(url, '@') || length >= sizeof bucket->url)
        return fv_fail(error, FV_BAD_REQUEST,
                       "blobs must be the bucket's HTTP address, https://HOST/BUCKET[/PREFIX], in "
                       "letters, digits and -_./ and without keys, which go in blobs-key-file.");
    fv_append(bucket->base.name, sizeof bucket->base.name, "bucket %s", path + 1);
    const char *host = strstr(bucket->url, "//") + 2;
    fv_append(bucket->base.host, sizeof bucket->base.host, "%.*s", (int)(path - host), host);
    if (!region || !fv_is_plain_name(region, 64) || strchr(region, ':'))
        return fv_fail(error, FV_BAD_REQUEST, "blobs-region must be a name such as us-east-1.");
    fv_append(bucket->provider, sizeof bucket->provider, "aws:amz:%s:s3", region);
    return true;
}

static bool add_header(Bucket *bucket, const char *name, const char *value, FvError *error)
{
    char line[8 * FV_KIB];
    snprintf(line, sizeof line, "%s: %s", name, value);
    struct curl_slist *headers = curl.curl_slist_append(bucket->headers, line);
    if (headers)
        bucket->headers = headers;
    return headers || fv_fail_for_store_memory(error);
}

/* Hashing each body for the signature would take longer than sending it. */
static bool make_headers(Bucket *bucket, FvError *error)
{
    const char *token = bucket->credentials.session_token;
    return add_header(bucket, "x-amz-content-sha256", "UNSIGNED-PAYLOAD", error) &&
           add_header(bucket, "Content-Type", "application/octet-stream", error) &&
           (!token || add_header(bucket, "x-amz-security-token", token, error));
}

FvBlobStore *fv_bucket_open(const FvSettings *settings, FvError *error)
{
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    if (!fv_library_load((FvLibrary){FOVEA_LIBCURL, "The setting blobs", names}, &curl, error))
        return NULL;
    Bucket *bucket = curl.curl_global_init(CURL_GLOBAL_DEFAULT) ? NULL : malloc(sizeof *bucket);
    if (!bucket) {
        fv_fail(error, FV_INTERNAL, "Cannot start libcurl.");
        return NULL;
    }
    *bucket = (Bucket){{put, get, lacks, remove_file, close_bucket, "", ""},
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    if (read_url(bucket, settings, error) &&
        fv_credentials_read(&bucket->credentials, settings, error) && make_headers(bucket, error))
        return &bucket->base;
    close_bucket(&bucket->base);
    return NULL;
}
