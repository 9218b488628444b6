/* libcurl, for a fleet's bucket and for sources: its functions, which are loaded when needed, a
 * pool of handles, and S3's signatures. */
#pragma once

#include "core/library.h"
#include "server/store/fleet/credentials.h"

#include <curl/curl.h>
#include <pthread.h>

#define FV_CURL_FUNCTIONS(X) \
    X(curl_global_init)      \
    X(curl_easy_init)        \
    X(curl_easy_setopt)      \
    X(curl_easy_perform)     \
    X(curl_easy_getinfo)     \
    X(curl_easy_header)      \
    X(curl_easy_strerror)    \
    X(curl_easy_reset)       \
    X(curl_easy_cleanup)     \
    X(curl_getdate)          \
    X(curl_slist_append)     \
    X(curl_slist_free_all)

extern struct FvCurl {
    FV_CURL_FUNCTIONS(FV_FUNCTION_POINTER)
} fv_curl;

#define FV_CURL_SET(handle, option, value) \
    (fv_curl.curl_easy_setopt)(handle, CURLOPT_##option, value)
#define FV_CURL_GET(handle, info, result) \
    (fv_curl.curl_easy_getinfo)(handle, CURLINFO_##info, result)

/* Before all else here, on the thread that starts the daemon. */
bool fv_curl_load(const char *needed_for, FvError *error);

/* Idle handles, each of which keeps its connection. Any thread may use it. */
typedef struct {
    pthread_mutex_t lock;
    CURL *idle[64];
    int idle_count;
} FvCurlPool;

CURL *fv_curl_borrow(FvCurlPool *pool); /* NULL without memory */
void fv_curl_return(FvCurlPool *pool, CURL *handle);
void fv_curl_pool_clear(FvCurlPool *pool);

/* AWS Signature Version 4, which libcurl computes. */
typedef struct {
    char provider[96];
    FvCredentials credentials;
    struct curl_slist *headers; /* which each request must have */
} FvS3Signer;

/* The messages name the settings PREFIX-region and PREFIX-key-file. Close it after a failure too.
 */
bool fv_s3_signer_open(FvS3Signer *signer, const char *prefix, const char *region,
                       const char *key_file, FvError *error);
void fv_s3_signer_close(FvS3Signer *signer);
void fv_s3_sign(const FvS3Signer *signer, CURL *handle);
