/* SHA-256, and randomness, as hexadecimal text. Any thread may call it. */
#pragma once

#include "core/base.h"

/* 128 bits: an id, a signature, a file's name. */
enum { FV_HEX_LENGTH = 32 };

typedef struct {
    char text[FV_HEX_LENGTH + 1];
} FvHex;

/* Of a list of pieces, such that no other way of cutting the same bytes has the same digest. */
typedef struct {
    uint8_t bytes[32];
} FvDigest;

/* A zeroed digest is that of no pieces. */
void fv_digest_add(FvDigest *digest, FvBytes piece);
void fv_digest_add_text(FvDigest *digest, const char *text); /* NULL counts as empty */
FvHex fv_digest_hex(const FvDigest *digest);

/* The first half of what sha256sum prints. */
FvHex fv_sha256_hex(FvBytes bytes);
FvHex fv_random_hex(void);
FvHex fv_hex_copy(const char *text); /* NULL counts as empty */
bool fv_is_id(const char *text);

/* Takes as long wherever they differ. */
bool fv_same_secret(const FvHex *a, const FvHex *b);
