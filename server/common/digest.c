#include "server/common/digest.h"

#include "server/common/text.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <nettle/memops.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static FvHex hex_of(const uint8_t *bytes)
{
    FvHex hex = {0};
    base16_encode_update(hex.text, FV_HEX_LENGTH / 2, bytes);
    return hex;
}

/* An HMAC with the digest so far as its key. So one that begins with a secret is a signature. */
void fv_digest_add(FvDigest *digest, FvBytes piece)
{
    struct hmac_sha256_ctx context;
    hmac_sha256_set_key(&context, sizeof digest->bytes, digest->bytes);
    hmac_sha256_update(&context, piece.size, piece.data);
    hmac_sha256_digest(&context, sizeof digest->bytes, digest->bytes);
}

void fv_digest_add_text(FvDigest *digest, const char *text)
{
    fv_digest_add(digest, fv_bytes_of(text ? text : ""));
}

FvHex fv_digest_hex(const FvDigest *digest)
{
    return hex_of(digest->bytes);
}

FvHex fv_sha256_hex(FvBytes bytes)
{
    struct sha256_ctx context;
    uint8_t sum[SHA256_DIGEST_SIZE];
    sha256_init(&context);
    sha256_update(&context, bytes.size, bytes.data);
    sha256_digest(&context, sizeof sum, sum);
    return hex_of(sum);
}

FvHex fv_random_hex(void)
{
    uint8_t bytes[FV_HEX_LENGTH / 2];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        abort(); /* the kernel never refuses so few */
    return hex_of(bytes);
}

FvHex fv_hex_copy(const char *text)
{
    FvHex hex = {0};
    fv_append(hex.text, sizeof hex.text, "%s", text ? text : "");
    return hex;
}

bool fv_is_id(const char *text)
{
    return strspn(text, "0123456789abcdef") == FV_HEX_LENGTH && !text[FV_HEX_LENGTH];
}

bool fv_same_secret(const FvHex *a, const FvHex *b)
{
    return memeql_sec(a->text, b->text, sizeof a->text);
}
