#include "server/store/fleet/curl.h"

#include "server/common/text.h"

#include <string.h>

struct FvCurl fv_curl;

bool fv_curl_load(const char *needed_for, FvError *error)
{
    static const char *const names[] = {FV_CURL_FUNCTIONS(FV_FUNCTION_NAME) NULL};
    static bool is_loaded;
    if (!is_loaded &&
        fv_library_load((FvLibrary){FOVEA_LIBCURL, needed_for, names}, &fv_curl, error))
        is_loaded = fv_curl.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    return is_loaded || fv_fail(error, FV_INTERNAL, "Cannot start libcurl.");
}

CURL *fv_curl_borrow(FvCurlPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    CURL *handle = pool->idle_count > 0 ? pool->idle[--pool->idle_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return handle ? handle : fv_curl.curl_easy_init();
}

void fv_curl_return(FvCurlPool *pool, CURL *handle)
{
    pthread_mutex_lock(&pool->lock);
    bool is_kept = pool->idle_count < FV_COUNT(pool->idle);
    if (is_kept)
        pool->idle[pool->idle_count++] = handle;
    pthread_mutex_unlock(&pool->lock);
    if (!is_kept)
        fv_curl.curl_easy_cleanup(handle);
}

void fv_curl_pool_clear(FvCurlPool *pool)
{
    while (pool->idle_count > 0)
        fv_curl.curl_easy_cleanup(pool->idle[--pool->idle_count]);
}

static bool add_header(FvS3Signer *signer, const char *name, const char *value, FvError *error)
{
    char line[8 * FV_KIB];
    snprintf(line, sizeof line, "%s: %s", name, value);
    struct curl_slist *headers = fv_curl.curl_slist_append(signer->headers, line);
    if (headers)
        signer->headers = headers;
    return headers || fv_out_of_memory(error);
}

bool fv_s3_signer_open(FvS3Signer *signer, const char *prefix, const char *region,
                       const char *key_file, FvError *error)
{
    if (!region || !fv_is_plain_name(region, 64) || strchr(region, ':'))
        return fv_fail(error, FV_BAD_REQUEST, "%s-region must be a name such as us-east-1.",
                       prefix);
    fv_append(signer->provider, sizeof signer->provider, "aws:amz:%s:s3", region);
    if (!fv_credentials_read(&signer->credentials, prefix, key_file, error))
        return false;
    /* Hashing each body for the signature would take longer than sending it. */
    const char *token = signer->credentials.session_token;
    return add_header(signer, "x-amz-content-sha256", "UNSIGNED-PAYLOAD", error) &&
           add_header(signer, "Content-Type", "application/octet-stream", error) &&
           (!token || add_header(signer, "x-amz-security-token", token, error));
}

void fv_s3_signer_close(FvS3Signer *signer)
{
    fv_curl.curl_slist_free_all(signer->headers);
}

void fv_s3_sign(const FvS3Signer *signer, CURL *handle)
{
    FV_CURL_SET(handle, AWS_SIGV4, signer->provider);
    FV_CURL_SET(handle, USERNAME, signer->credentials.access_key);
    FV_CURL_SET(handle, PASSWORD, signer->credentials.secret_key);
}
