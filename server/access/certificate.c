#include "server/access/certificate.h"

#include "server/common/files.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHAIN = 16 };

/* Replaced ones are kept, since a handshake may still be using them. */
typedef struct Certificate {
    gnutls_pcert_st chain[LONGEST_CHAIN];
    unsigned length;
    gnutls_privkey_t key;
    struct Certificate *replaced;
} Certificate;

static Certificate *_Atomic current;

static void free_certificates(Certificate *certificate)
{
    while (certificate) {
        Certificate *replaced = certificate->replaced;
        for (unsigned i = 0; i < certificate->length; i++)
            gnutls_pcert_deinit(&certificate->chain[i]);
        gnutls_privkey_deinit(certificate->key);
        free(certificate);
        certificate = replaced;
    }
}

/* Only the credentials' own loader checks that the key is the certificate's. */
static int check_pair(const gnutls_datum_t *chain, const gnutls_datum_t *key)
{
    gnutls_certificate_credentials_t credentials;
    int result = gnutls_certificate_allocate_credentials(&credentials);
    if (result < 0)
        return result;
    result = gnutls_certificate_set_x509_key_mem(credentials, chain, key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return result;
}

/* GnuTLS's result. */
static int import(Certificate *certificate, char *chain_text, char *key_text)
{
    gnutls_datum_t chain = {(unsigned char *)chain_text, strlen(chain_text)};
    gnutls_datum_t key = {(unsigned char *)key_text, strlen(key_text)};
    unsigned length = LONGEST_CHAIN;
    int result = check_pair(&chain, &key);
    if (result >= 0)
        result = gnutls_pcert_list_import_x509_raw(certificate->chain, &length, &chain,
                                                   GNUTLS_X509_FMT_PEM, 0);
    if (result < 0)
        return result;
    certificate->length = length;
    result = gnutls_privkey_init(&certificate->key);
    return result < 0 ? result
                      : gnutls_privkey_import_x509_raw(certificate->key, &key, GNUTLS_X509_FMT_PEM,
                                                       NULL, 0);
}

bool fv_certificate_load(const FvSettings *settings, FvError *error)
{
    if (!settings->tls_cert || !settings->tls_key)
        return (!settings->tls_cert && !settings->tls_key) ||
               fv_fail(error, FV_BAD_REQUEST, "tls-cert and tls-key go together. Set both.");
    char *chain = fv_read_text_file(settings->tls_cert, error);
    char *key = fv_read_text_file(settings->tls_key, error);
    Certificate *certificate = chain && key ? calloc(1, sizeof *certificate) : NULL;
    int result = certificate ? import(certificate, chain, key) : GNUTLS_E_MEMORY_ERROR;
    free(chain);
    free(key);
    if (result < 0) {
        free_certificates(certificate);
        return fv_fail(error, FV_UNUSABLE,
                       "%s and %s must be a certificate and its unencrypted key, in PEM: %s",
                       settings->tls_cert, settings->tls_key, gnutls_strerror(result));
    }
    certificate->replaced = current;
    current = certificate;
    return true;
}

void fv_certificate_free(void)
{
    free_certificates(current);
    current = NULL;
}

int fv_certificate_offer(gnutls_session_t session, const gnutls_datum_t *authorities,
                         int authority_count, const gnutls_pk_algorithm_t *algorithms,
                         int algorithm_count, gnutls_pcert_st **chain, unsigned *length,
                         gnutls_privkey_t *key)
{
    (void)session, (void)authorities, (void)authority_count, (void)algorithms,
        (void)algorithm_count;
    Certificate *certificate = current;
    *chain = certificate->chain;
    *length = certificate->length;
    *key = certificate->key;
    return 0;
}
