/* Files in an S3 bucket, through libcurl, which signs the requests. */
#include "core/clock.h"
#include "server/store/blobs.h"
#include "server/store/fleet/blob_store.h"
#include "server/store/fleet/curl.h"
#include "server/store/kind.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ATTEMPTS = 4, CONNECT_SECONDS = 3, STALL_SECONDS = 10 };
/* A circuit breaker: after a timeout all calls fail at once for this long, and then one tries. */
#define COOLDOWN_SECONDS 2.0

typedef struct {
    FvBlobStore base;
    char url[512];
    FvS3Signer signer;
    FvCurlPool handles;
    _Atomic double cooldown_until; /* 0 while it answers */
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
    FV_CURL_GET(transfer->handle, RESPONSE_CODE, &transfer->status);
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
    fv_curl.curl_easy_reset(handle);
    FV_CURL_SET(handle, URL, url);
    FV_CURL_SET(handle, CUSTOMREQUEST, transfer->method);
    FV_CURL_SET(handle, NOBODY, (long)(strcmp(transfer->method, "HEAD") == 0));
    fv_s3_sign(&bucket->signer, handle);
    FV_CURL_SET(handle, HTTPHEADER, bucket->signer.headers);
    FV_CURL_SET(handle, NOSIGNAL, 1L);
    FV_CURL_SET(handle, CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    FV_CURL_SET(handle, LOW_SPEED_LIMIT, 1L);
    FV_CURL_SET(handle, LOW_SPEED_TIME, (long)STALL_SECONDS);
    FV_CURL_SET(handle, BUFFERSIZE, 256 * 1024L);
    FV_CURL_SET(handle, WRITEFUNCTION, take_bytes);
    FV_CURL_SET(handle, WRITEDATA, transfer);
    FV_CURL_SET(handle, NOPROGRESS, 0L);
    FV_CURL_SET(handle, XFERINFOFUNCTION, on_progress);
    FV_CURL_SET(handle, XFERINFODATA, transfer);
    if (transfer->upload.data) {
        FV_CURL_SET(handle, POSTFIELDSIZE_LARGE, (curl_off_t)transfer->upload.size);
        FV_CURL_SET(handle, POSTFIELDS, transfer->upload.data);
    }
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
    transfer->handle = fv_curl_borrow(&bucket->handles);
    if (!transfer->handle)
        return CURLE_OUT_OF_MEMORY;
    prepare(bucket, transfer);
    CURLcode code;
    for (int attempt = 1;; attempt++) {
        transfer->error_xml[0] = '\0';
        code = fv_curl.curl_easy_perform(transfer->handle);
        FV_CURL_GET(transfer->handle, RESPONSE_CODE, &transfer->status);
        if (!is_transient(code, transfer) || attempt == ATTEMPTS || !rewind_file(transfer->file))
            break;
        usleep(25000 << attempt);
    }
    fv_curl_return(&bucket->handles, transfer->handle);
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
                       fv_curl.curl_easy_strerror(code));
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
    fv_curl_pool_clear(&bucket->handles);
    fv_s3_signer_close(&bucket->signer);
    free(bucket);
}

/* Takes only what needs no escaping, since libcurl's versions sign that differently. */
static bool read_url(Bucket *bucket, const FvSettings *settings, FvError *error)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    const char *url = settings->blobs;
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
    return true;
}

FvBlobStore *fv_bucket_open(const FvSettings *settings, FvError *error)
{
    if (!fv_curl_load("The setting blobs", error))
        return NULL;
    Bucket *bucket = fv_calloc(sizeof *bucket, error);
    if (!bucket)
        return NULL;
    *bucket = (Bucket){{put, get, lacks, remove_file, close_bucket, "", ""},
                       .handles.lock = PTHREAD_MUTEX_INITIALIZER};
    if (read_url(bucket, settings, error) &&
        fv_s3_signer_open(&bucket->signer, "blobs", settings->blobs_region,
                          settings->blobs_key_file, error))
        return &bucket->base;
    close_bucket(&bucket->base);
    return NULL;
}
