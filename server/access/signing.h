/* Signed URLs, which stand in for a token until they expire. A signature covers every byte of the
 * path and the query. A stored image's covers the client in whose name it was made too. A source's
 * is a plain HMAC, which whoever has the key can compute. Any thread may call it. */
#pragma once

#include "server/access/clients.h"
#include "server/store/fleet/fleet.h"

#include <nettle/hmac.h>

typedef struct {
    FvDigest secret;
    struct hmac_sha256_ctx hmac; /* with the same key */
    bool has_key;
    FvFleet *fleet; /* NULL, or whose secret counts instead */
} FvSigner;

/* Reads signing-key-file. Without that it takes the secret of the store's fleet, or else the key in
 * state-dir, which it makes the first time. */
bool fv_signer_load(FvSigner *signer, const FvSettings *settings, FvStore *store, FvError *error);

/* Whether that would succeed. It changes nothing. */
bool fv_signer_inspect(const FvSettings *settings, FvError *error);

/* `target` with `expires` and `signature` added, for the caller to free; NULL without memory. For a
 * source, `client` is NULL. */
char *fv_sign(const FvSigner *signer, const FvClient *client, const char *target, int64_t expires);

bool fv_is_signed(const char *target);
/* For a source. */
bool fv_hmac_check(const FvSigner *signer, const char *target);
/* The client that signed the target, with the time at which that expires; or NULL. */
FvClient *fv_signature_check(const FvSigner *signer, FvClients *clients, const char *target,
                             int64_t *expires);
