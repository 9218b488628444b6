/* Originals at an HTTP origin or in an S3 bucket, through libcurl. */
#include "core/clock.h"
#include "server/common/text.h"
#include "server/sources/kind.h"
#include "server/store/fleet/curl.h"

#include <errno.h>
#include <isa-l/crc64.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 64, MAX_REDIRECTS = 5, LONGEST_URL = 8192, ATTEMPTS = 2 };
#define LONGEST_IGNORED_BODY (64 * FV_KIB)

typedef struct {
    char base[2 * FV_MAX_PATH]; /* the HTTP address, which ends in a slash */
    bool is_s3;
    FvS3Signer signer;
    FvCurlPool handles;
} Remote;

typedef struct {
    FvNamedSource *source;
    FvFetch *fetch;
    FvError *error;
    CURL *handle;
    double deadline;
    char url[LONGEST_URL];
    long status;
    bool takes_any_encoding; /* without decoding it */
    uint64_t crc;            /* of the file so far */
    size_t ignored;          /* of the body of a reply other than 200 */
    char error_xml[256];     /* how that begins */
} Transfer;

static size_t take_bytes(const char *data, size_t one, size_t size, void *context)
{
    (void)one;
    Transfer *transfer = context;
    FvFetch *fetch = transfer->fetch;
    curl_off_t length = -1;
    FV_CURL_GET(transfer->handle, RESPONSE_CODE, &transfer->status);
    FV_CURL_GET(transfer->handle, CONTENT_LENGTH_DOWNLOAD_T, &length);
    if (transfer->status != 200) {
        fv_append(transfer->error_xml, sizeof transfer->error_xml, "%.*s", (int)size, data);
        return (transfer->ignored += size) <= LONGEST_IGNORED_BODY ? size : 0;
    }
    size_t needed = FV_MAX(fetch->buffer.size + size, (size_t)FV_MAX(length, 0));
    double before = fv_now();
    bool has_room = fv_fetch_reserve(transfer->source, fetch, needed, transfer->error);
    transfer->deadline += fv_now() - before; /* a wait for memory is not the origin's */
    transfer->crc = crc64_ecma_refl(transfer->crc, (const uint8_t *)data, size);
    return has_room && fv_buffer_append(&fetch->buffer, data, size, transfer->error) ? size : 0;
}

static int on_progress(void *context, curl_off_t download_total, curl_off_t downloaded,
                       curl_off_t upload_total, curl_off_t uploaded)
{
    (void)download_total, (void)downloaded, (void)upload_total, (void)uploaded;
    Transfer *transfer = context;
    const FvNamedSource *source = transfer->source;
    if (fv_now() > transfer->deadline)
        fv_fail(transfer->error, FV_TIMED_OUT,
                "The source '%s' did not send the original within source-timeout, which is %gs.",
                source->name, source->settings->source_timeout);
    return fv_failed(transfer->error) || !fv_cancel_check(transfer->fetch->cancel, transfer->error);
}

static CURLcode perform(Transfer *transfer, struct curl_slist *headers)
{
    const Remote *remote = transfer->source->state;
    CURL *handle = transfer->handle;
    fv_curl.curl_easy_reset(handle);
    FV_CURL_SET(handle, URL, transfer->url);
    FV_CURL_SET(handle, PROXY, ""); /* whatever http_proxy says */
    FV_CURL_SET(handle, USERAGENT, "Fovea/" FOVEA_VERSION);
    FV_CURL_SET(handle, HTTPHEADER, headers);
    FV_CURL_SET(handle, NOSIGNAL, 1L);
    FV_CURL_SET(handle, BUFFERSIZE, 64 * 1024L); /* it stays in the core's cache */
    FV_CURL_SET(handle, WRITEFUNCTION, take_bytes);
    FV_CURL_SET(handle, WRITEDATA, transfer);
    FV_CURL_SET(handle, NOPROGRESS, 0L);
    FV_CURL_SET(handle, XFERINFOFUNCTION, on_progress);
    FV_CURL_SET(handle, XFERINFODATA, transfer);
    /* A bucket sends a file in the Content-Encoding in which it was stored, whatever is asked. */
    FV_CURL_SET(handle, ACCEPT_ENCODING, transfer->takes_any_encoding ? NULL : "identity");
    if (transfer->source->settings->source_ca_file)
        FV_CURL_SET(handle, CAINFO, transfer->source->settings->source_ca_file);
    if (remote->is_s3)
        fv_s3_sign(&remote->signer, handle);
    CURLcode code;
    int attempt = 0;
    do {
        transfer->crc = transfer->ignored = transfer->fetch->buffer.size = 0;
        transfer->error_xml[0] = '\0';
        code = fv_curl.curl_easy_perform(handle);
        FV_CURL_GET(handle, RESPONSE_CODE, &transfer->status);
    } while (remote->is_s3 && ++attempt < ATTEMPTS && code == CURLE_OK && transfer->status >= 500);
    return transfer->ignored > LONGEST_IGNORED_BODY ? CURLE_OK : code;
}

/* Some servers decode a path twice, and would find a dot or a slash where we saw none. */
static bool hides_separator(const char *path)
{
    return strcasestr(path, "%2e") || strcasestr(path, "%2f") || strcasestr(path, "%5c") ||
           strstr(path, "%25");
}

/* Each URL is built from the source's own, so no text from outside can name another place. */
static bool aim_at(Transfer *transfer, const char *path, const char *query)
{
    const Remote *remote = transfer->source->state;
    char encoded[3 * FV_MAX_PATH + 1];
    return (remote->is_s3 || !hides_separator(path)) &&
           fv_percent_encode(encoded, sizeof encoded, path) &&
           snprintf(transfer->url, LONGEST_URL, "%s%s%s", remote->base, encoded, query) <
               LONGEST_URL;
}

static bool follow_redirect(Transfer *transfer)
{
    const Remote *remote = transfer->source->state;
    const char *url = NULL;
    char path[FV_MAX_PATH];
    FV_CURL_GET(transfer->handle, REDIRECT_URL, &url);
    return url && !remote->is_s3 && fv_path_under(remote->base, url, path) &&
           fv_source_check_path(path, &(FvError){0}) && aim_at(transfer, path, strchrnul(url, '?'));
}

static const char *header_of(CURL *handle, const char *name)
{
    struct curl_header *header;
    return fv_curl.curl_easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
               ? header->value
               : NULL;
}

/* Dates count seconds, and many servers make their ETags of them. So neither tells a file that was
 * written just now from its next revision (RFC 9110, section 8.8.2.2). S3's ETag is of the content.
 */
static void note_condition(const Remote *remote, CURL *handle, FvRevision *revision)
{
    const char *tag = header_of(handle, "ETag"), *modified = header_of(handle, "Last-Modified");
    const char *date = header_of(handle, "Date");
    time_t now = date ? fv_curl.curl_getdate(date, NULL) : fv_unix_time();
    bool is_recent = modified && now - fv_curl.curl_getdate(modified, NULL) < 2;
    if ((!tag && !modified) || (is_recent && !(remote->is_s3 && tag)))
        return;
    if (snprintf(revision->condition, sizeof revision->condition, "%s: %s",
                 tag ? "If-None-Match" : "If-Modified-Since",
                 tag ? tag : modified) >= (int)sizeof revision->condition)
        memset(revision->condition, 0, sizeof revision->condition);
}

/* SHA-256 of a photo would take a good part of the time of its job on a GPU. Since the URL counts
 * too, only whoever can write the file could make two of its revisions pass for one. */
static FvHex version_of(const Remote *remote, const FvFetch *fetch, uint64_t crc)
{
    uint64_t facts[] = {fetch->buffer.size, crc};
    FvDigest digest = {0};
    fv_digest_add_text(&digest, remote->base);
    fv_digest_add_text(&digest, fetch->name);
    fv_digest_add_text(&digest, fetch->query ? fetch->query : "");
    fv_digest_add(&digest, (FvBytes){(const uint8_t *)facts, sizeof facts});
    return fv_digest_hex(&digest);
}

static bool take_reply(Transfer *transfer, bool is_conditional)
{
    FvNamedSource *source = transfer->source;
    const Remote *remote = source->state;
    FvFetch *fetch = transfer->fetch;
    long status = transfer->status;
    if (status == 304 && is_conditional) {
        fetch->revision = *fetch->known;
        return true;
    }
    if (status == 404 && remote->is_s3 && strstr(transfer->error_xml, "<Code>NoSuchBucket<"))
        return fv_fail_at_origin(source, fetch, transfer->error,
                                 "names a bucket that does not exist.");
    if (status == 404 || status == 410)
        return fv_fail_as_missing(source, fetch, transfer->error);
    if (status != 200)
        return fv_fail_at_origin(
            source, fetch, transfer->error, "answers %ld.%s", status,
            remote->is_s3 && status < 500
                ? " Check s3-key-file, s3-region and s3-endpoint. To keys that may not list the "
                  "bucket, S3 says 403 for a missing file too."
                : "");
    if (!fv_fetch_reserve(source, fetch, fetch->buffer.size, transfer->error))
        return false;
    fetch->revision = (FvRevision){version_of(remote, fetch, transfer->crc), ""};
    note_condition(remote, transfer->handle, &fetch->revision);
    return true;
}

/* A condition is about one URL, so it is neither sent after a redirect nor kept from there. */
static bool get(Transfer *transfer, struct curl_slist *headers)
{
    FvFetch *fetch = transfer->fetch;
    struct curl_slist conditional = {fetch->known ? (char *)fetch->known->condition : "", headers};
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        bool is_conditional = redirects == 0 && *conditional.data;
        CURLcode code = perform(transfer, is_conditional ? &conditional : headers);
        /* Uploaders leave such things as UTF-8 or aws-chunked in that header. */
        transfer->takes_any_encoding = code == CURLE_BAD_CONTENT_ENCODING;
        if (transfer->takes_any_encoding)
            code = perform(transfer, headers);
        if (code == CURLE_PEER_FAILED_VERIFICATION)
            return fv_fail_at_origin(transfer->source, fetch, transfer->error,
                                     "has a certificate that is expired, for another name, or from "
                                     "an unknown authority. Name a private one in source-ca-file.");
        if (code != CURLE_OK)
            return fv_fail_at_origin(transfer->source, fetch, transfer->error, "has failed: %s.",
                                     fv_curl.curl_easy_strerror(code));
        if (transfer->status / 100 != 3 || transfer->status == 304) {
            bool is_taken = take_reply(transfer, is_conditional);
            if (redirects > 0)
                memset(fetch->revision.condition, 0, sizeof fetch->revision.condition);
            return is_taken;
        }
        if (!follow_redirect(transfer))
            return fv_fail_at_origin(transfer->source, fetch, transfer->error,
                                     "redirects to a place outside it. Give the source the URL at "
                                     "which the files are, or a bucket its s3-region.");
    }
    return fv_fail_at_origin(transfer->source, fetch, transfer->error,
                             "redirects more than %d times.", MAX_REDIRECTS);
}

static bool fetch_file(FvNamedSource *source, FvFetch *fetch, FvError *error)
{
    Remote *remote = source->state;
    Transfer transfer = {source, fetch, error,
                         .deadline = fv_now() + source->settings->source_timeout};
    if (!aim_at(&transfer, fetch->name, fetch->query ? fetch->query : ""))
        return fv_fail(error, FV_BAD_REQUEST, "The path is percent-encoded twice. Encode it once.");
    transfer.handle = fv_curl_borrow(&remote->handles);
    if (!transfer.handle)
        return fv_out_of_memory(error);
    bool has_succeeded = get(&transfer, remote->signer.headers);
    fv_curl_return(&remote->handles, transfer.handle);
    return has_succeeded;
}

static bool has_plain_host(const char *url)
{
    const char *host = strstr(url, "://");
    return host && strcspn(host + 3, "/") > 0 &&
           strcspn(host + 3, "/") == strcspn(host + 3, "/@") && !strpbrk(url, " \t?#");
}

static bool open_bucket(FvNamedSource *source, Remote *remote, FvError *error)
{
    const FvSettings *settings = source->settings;
    const char *endpoint = settings->s3_endpoint, *bucket = source->url + strlen("s3://");
    if (!fv_s3_signer_open(&remote->signer, "s3", settings->s3_region, settings->s3_key_file,
                           error))
        return false;
    if (!endpoint)
        fv_append(remote->base, sizeof remote->base, "https://s3.%s.amazonaws.com/",
                  settings->s3_region);
    else if (strncmp(endpoint, "http", 4) == 0 && has_plain_host(endpoint))
        fv_append(remote->base, sizeof remote->base, "%s%s", endpoint,
                  endpoint[strlen(endpoint) - 1] == '/' ? "" : "/");
    else
        return fv_fail(error, FV_BAD_REQUEST, "s3-endpoint must be http(s)://HOST[:PORT].");
    /* The signature is of this one way to encode the path. */
    char prefix[FV_MAX_PATH];
    size_t length = strlen(remote->base);
    return (fv_percent_decode(prefix, sizeof prefix, bucket, strlen(bucket)) &&
            fv_percent_encode(remote->base + length, sizeof remote->base - length, prefix)) ||
           fv_fail(error, FV_BAD_REQUEST, "The URL of the source '%s' is too long.", source->name);
}

static bool open_source(FvNamedSource *source, FvError *error)
{
    if (!has_plain_host(source->url))
        return fv_fail(error, FV_BAD_REQUEST,
                       "The URL of the source '%s' needs a host, and cannot hold a password or a "
                       "space, which is written %%20.",
                       source->name);
    const char *ca_file = source->settings->source_ca_file;
    if (ca_file && access(ca_file, R_OK) != 0)
        return fv_fail(error, FV_UNUSABLE, "Cannot read source-ca-file, %s: %s.", ca_file,
                       strerror(errno));
    if (!fv_curl_load("A source other than a folder", error))
        return false;
    Remote *remote = source->state = malloc(sizeof *remote);
    if (!remote)
        return fv_out_of_memory(error);
    *remote = (Remote){.is_s3 = source->url[0] == 's', .handles.lock = PTHREAD_MUTEX_INITIALIZER};
    source->origin.ttl = source->settings->source_ttl;
    source->origin.url = remote->base;
    if (remote->is_s3)
        return open_bucket(source, remote, error);
    fv_append(remote->base, sizeof remote->base, "%s", source->url);
    return true;
}

static void close_source(FvNamedSource *source)
{
    Remote *remote = source->state;
    if (!remote)
        return;
    fv_curl_pool_clear(&remote->handles);
    fv_s3_signer_close(&remote->signer);
    free(remote);
}

const FvSourceKind fv_remote_kind = {THREADS, open_source, close_source, fetch_file, NULL};
