/* TLS to the broker. hiredis's own contexts accept a certificate for any name, so it is given an
 * OpenSSL session of ours. */
#include "core/library.h"
#include "server/store/fleet/redis.h"

#include <hiredis/hiredis.h>
#include <hiredis/hiredis_ssl.h>
#include <openssl/ssl.h>
#include <string.h>

/* OpenSSL's come with hiredis_ssl, which links it. */
#define FUNCTIONS(X)                    \
    X(redisInitiateSSL)                 \
    X(TLS_client_method)                \
    X(SSL_CTX_new)                      \
    X(SSL_CTX_set_verify)               \
    X(SSL_CTX_load_verify_locations)    \
    X(SSL_CTX_set_default_verify_paths) \
    X(SSL_new)                          \
    X(SSL_set1_host)                    \
    X(SSL_ctrl)                         \
    X(SSL_get_verify_result)            \
    X(SSL_free)                         \
    X(X509_verify_cert_error_string)

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} tls;

static SSL_CTX *trust; /* lasts as long as the process */

static bool is_ip_address(const char *host)
{
    return strchr(host, ':') || !host[strspn(host, "0123456789.")];
}

static bool start(redisContext *context, const char *host, FvError *error)
{
    SSL *session = tls.SSL_new(trust);
    if (!session || !tls.SSL_set1_host(session, host)) {
        tls.SSL_free(session);
        return fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory for TLS");
    }
    if (!is_ip_address(host))
        tls.SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                     (void *)host);
    if (tls.redisInitiateSSL(context, session) == REDIS_OK)
        return true; /* and the context has the session */
    long verdict = tls.SSL_get_verify_result(session);
    tls.SSL_free(session);
    if (verdict == X509_V_OK)
        return fv_fail(error, FV_BUSY, "%s", context->errstr);
    return fv_fail(error, FV_UNUSABLE,
                   "Its certificate is refused (%s). Check the host's name and broker-ca-file",
                   tls.X509_verify_cert_error_string(verdict));
}

FvTlsStart *fv_tls_load(const char *ca_file, FvError *error)
{
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    if (!fv_library_load((FvLibrary){FOVEA_HIREDIS_SSL, "rediss://", names}, &tls, error))
        return NULL;
    trust = tls.SSL_CTX_new(tls.TLS_client_method());
    if (!trust || !(ca_file ? tls.SSL_CTX_load_verify_locations(trust, ca_file, NULL)
                            : tls.SSL_CTX_set_default_verify_paths(trust))) {
        fv_fail(error, FV_UNUSABLE, "Cannot read certificates in PEM from %s.",
                ca_file ? ca_file : "the system");
        return NULL;
    }
    tls.SSL_CTX_set_verify(trust, SSL_VERIFY_PEER, NULL);
    return start;
}
