#include "server/access/signing.h"

#include "server/common/files.h"
#include "server/common/text.h"
#include "server/store/blobs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <nettle/base16.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEY_NAME "signing-key"
#define SIGNATURE "&signature="

enum { SHORTEST_KEY = 16, HMAC_DIGITS = 2 * SHA256_DIGEST_SIZE };

/* Under another name first, so that a crash leaves the whole key or none. */
static bool make_key(const char *state_dir, FvError *error)
{
    char key[2 * FV_HEX_LENGTH + 2];
    snprintf(key, sizeof key, "%s%s\n", fv_random_hex().text, fv_random_hex().text);
    int folder = open(state_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fv_fail_disk(error, "open its folder", errno);
    if (fv_blob_write(folder, KEY_NAME ".new", fv_bytes_of(key), error) &&
        (renameat(folder, KEY_NAME ".new", folder, KEY_NAME) != 0 || fsync(folder) != 0))
        fv_fail_disk(error, "make the signing key", errno);
    close(folder);
    return !fv_failed(error);
}

static bool load(FvSigner *signer, const FvSettings *settings, bool may_make, FvError *error)
{
    char own[PATH_MAX];
    const char *path = settings->signing_key_file;
    if (!path) {
        snprintf(own, sizeof own, "%s/" KEY_NAME, settings->state_dir);
        path = own;
        if (access(path, F_OK) != 0 && !(may_make && make_key(settings->state_dir, error)))
            return !fv_failed(error);
    }
    char *text = fv_read_text_file(path, error);
    const char *key = text ? fv_trim(text) : "";
    if (strlen(key) < SHORTEST_KEY)
        fv_fail(error, FV_UNUSABLE,
                "%s must hold a key of %d characters or more, as from "
                "`openssl rand -hex 32`.",
                path, SHORTEST_KEY);
    *signer = (FvSigner){0};
    fv_digest_add_text(&signer->secret, key);
    hmac_sha256_set_key(&signer->hmac, strlen(key), (const uint8_t *)key);
    signer->has_key = !fv_failed(error);
    free(text);
    return !fv_failed(error);
}

bool fv_signer_load(FvSigner *signer, const FvSettings *settings, FvStore *store, FvError *error)
{
    *signer = (FvSigner){.fleet = settings->signing_key_file ? NULL : fv_fleet_of(store)};
    return signer->fleet || load(signer, settings, true, error);
}

bool fv_signer_inspect(const FvSettings *settings, FvError *error)
{
    return load(&(FvSigner){0}, settings, false, error);
}

typedef struct {
    FvDigest of_target;
    FvHex signature;
} Claim;

static FvDigest digest_target(const FvSigner *signer, const char *target, size_t length)
{
    FvDigest digest = signer->secret;
    if (signer->fleet)
        fv_digest_add_text(&digest, fv_fleet_secret(signer->fleet).text);
    fv_digest_add(&digest, (FvBytes){(const uint8_t *)target, length});
    return digest;
}

static FvHex signature_by(const FvClient *client, FvDigest of_target)
{
    fv_digest_add_text(&of_target, client->owner.text);
    return fv_digest_hex(&of_target);
}

static void compute_hmac(const FvSigner *signer, const char *text, size_t length, char *digits)
{
    struct hmac_sha256_ctx hmac = signer->hmac;
    uint8_t sum[SHA256_DIGEST_SIZE];
    if (signer->fleet)
        hmac_sha256_set_key(&hmac, FV_HEX_LENGTH,
                            (const uint8_t *)fv_fleet_secret(signer->fleet).text);
    hmac_sha256_update(&hmac, length, (const uint8_t *)text);
    hmac_sha256_digest(&hmac, sizeof sum, sum);
    base16_encode_update(digits, sizeof sum, sum);
}

bool fv_hmac_check(const FvSigner *signer, const char *target)
{
    size_t length = strlen(target), tail = strlen(SIGNATURE) + HMAC_DIGITS;
    if (length < tail || !(signer->has_key || signer->fleet))
        return false;
    const char *end = target + length - tail;
    char digits[HMAC_DIGITS];
    compute_hmac(signer, target, end - target, digits);
    return *end == (memchr(target, '?', end - target) ? '&' : '?') &&
           strncmp(end + 1, &SIGNATURE[1], strlen(SIGNATURE) - 1) == 0 &&
           memeql_sec(digits, end + strlen(SIGNATURE), HMAC_DIGITS);
}

char *fv_sign(const FvSigner *signer, const FvClient *client, const char *target, int64_t expires)
{
    size_t size = strlen(target) + 128;
    char *url = malloc(size);
    if (!url)
        return NULL;
    snprintf(url, size, "%s%cexpires=%" PRId64, target, strchr(target, '?') ? '&' : '?', expires);
    char digits[HMAC_DIGITS + 1] = "";
    if (client)
        fv_append(digits, sizeof digits, "%s",
                  signature_by(client, digest_target(signer, url, strlen(url))).text);
    else
        compute_hmac(signer, url, strlen(url), digits);
    fv_append(url, size, SIGNATURE "%s", digits);
    return url;
}

bool fv_is_signed(const char *target)
{
    const char *query = strchr(target, '?');
    return query && (strncmp(query + 1, &SIGNATURE[1], strlen(SIGNATURE) - 1) == 0 ||
                     strstr(query, SIGNATURE));
}

static bool made_claim(const FvClient *client, const void *context)
{
    const Claim *claim = context;
    FvHex expected = signature_by(client, claim->of_target);
    return fv_same_secret(&expected, &claim->signature);
}

/* The URL does not name its client, which would tell the public something of the token. */
FvClient *fv_signature_check(const FvSigner *signer, FvClients *clients, const char *target,
                             int64_t *expires)
{
    const char *end = strrchr(target, '&');
    if (!end || strncmp(end, SIGNATURE, strlen(SIGNATURE)) != 0 ||
        !fv_is_id(end + strlen(SIGNATURE)))
        return NULL;
    Claim claim = {.of_target = digest_target(signer, target, end - target)};
    memcpy(claim.signature.text, end + strlen(SIGNATURE), FV_HEX_LENGTH);
    FvClient *client = fv_clients_search(clients, made_claim, &claim);
    if (client)
        *expires = strtoll((const char *)memrchr(target, '=', end - target) + 1, NULL, 10);
    return client;
}
