#include "server/access/signing.h"

#include "server/common/files.h"
#include "server/common/text.h"
#include "server/store/blobs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KEY_NAME "signing-key"
#define SIGNATURE "&signature="

enum { SHORTEST_KEY = 16 };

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

char *fv_sign(const FvSigner *signer, const FvClient *client, const char *target, int64_t expires)
{
    size_t size = strlen(target) + 128;
    char *url = malloc(size);
    if (!url)
        return NULL;
    snprintf(url, size, "%s%cexpires=%" PRId64, target, strchr(target, '?') ? '&' : '?', expires);
    FvHex signature = signature_by(client, digest_target(signer, url, strlen(url)));
    fv_append(url, size, SIGNATURE "%s", signature.text);
    return url;
}

bool fv_is_signed(const char *target)
{
    const char *query = strchr(target, '?');
    return query && strstr(query, "signature=");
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
        !fv_is_hex(end + strlen(SIGNATURE)))
        return NULL;
    Claim claim = {.of_target = digest_target(signer, target, end - target)};
    memcpy(claim.signature.text, end + strlen(SIGNATURE), FV_HEX_LENGTH);
    FvClient *client = fv_clients_search(clients, made_claim, &claim);
    if (client)
        *expires = strtoll((const char *)memrchr(target, '=', end - target) + 1, NULL, 10);
    return client;
}
