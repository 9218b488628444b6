/* URLs of a site's images, signed without a call to the daemon. */
#include "clients/c/fovea.h"

#include <errno.h>
#include <nettle/hmac.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"
#define SPACES " \t\r\n\f\v"

static void put_escaped(FILE *out, const char *text, const char *kept)
{
    for (; *text; text++)
        if (strchr(kept, *text))
            fputc(*text, out);
        else
            fprintf(out, "%%%02X", (unsigned char)*text);
}

/* `key` begins with no space, and is not empty. */
static void compute_hmac(const char *key, const char *text, uint8_t sum[SHA256_DIGEST_SIZE])
{
    size_t length = strlen(key);
    while (strchr(SPACES, key[length - 1]))
        length--;
    struct hmac_sha256_ctx hmac;
    hmac_sha256_set_key(&hmac, length, (const uint8_t *)key);
    hmac_sha256_update(&hmac, strlen(text), (const uint8_t *)text);
    hmac_sha256_digest(&hmac, SHA256_DIGEST_SIZE, sum);
}

char *fv_source_url(const char *path, const char *const *query, const char *key)
{
    key = key ? key + strspn(key, SPACES) : NULL;
    if (key && !*key) {
        errno = EINVAL;
        return NULL;
    }
    char *url = NULL, mark = '?';
    size_t size;
    FILE *out = open_memstream(&url, &size);
    if (!out)
        return NULL;
    fputs("/v1/sources/", out);
    put_escaped(out, path + strspn(path, "/"), UNRESERVED "/");
    for (; query && *query; query++, mark = '&') {
        fputc(mark, out);
        put_escaped(out, *query, UNRESERVED "/:,=");
    }
    if (key && fflush(out) == 0) {
        uint8_t sum[SHA256_DIGEST_SIZE];
        compute_hmac(key, url, sum);
        fprintf(out, "%csignature=", mark);
        for (size_t i = 0; i < sizeof sum; i++)
            fprintf(out, "%02x", sum[i]);
    }
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return url;
    free(url);
    return NULL;
}
