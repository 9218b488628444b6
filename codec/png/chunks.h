/* PNG's container: walking a file's chunks, and writing new ones. */
#pragma once

#include "codec/buffer.h"

#define FV_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

enum {
    FV_PNG_SIGNATURE_BYTES = 8,
    FV_CHUNK_HEAD = 8, /* the length and the type */
    FV_CHUNK_TAIL = 4, /* the CRC */
    FV_MAX_CHUNK = INT32_MAX,
    FV_IHDR_BYTES = 13,
    FV_APNG_SEQUENCE_BYTES = 4, /* before the data of fcTL and fdAT */
};

/* The bits of IHDR's color type. */
enum { FV_PNG_HAS_PALETTE = 1, FV_PNG_HAS_COLOR = 2, FV_PNG_HAS_ALPHA = 4 };

/* A chunk is its data, within a file: its type lies before that, and its CRC after. */
typedef FvBytes FvChunk;

/* Takes the first chunk off `rest`. False if no whole one is left. */
bool fv_chunk_next(FvBytes *rest, FvChunk *chunk);
const char *fv_chunk_type(FvChunk chunk); /* four bytes, with no end mark */
bool fv_chunk_is(FvChunk chunk, const char *type);
bool fv_chunk_is_intact(FvChunk chunk);

/* What `size` bytes of data take in a file. */
size_t fv_chunks_bound(size_t size);
/* Makes a chunk (several, past FV_MAX_CHUNK) of the `size` bytes that already lie FV_CHUNK_HEAD
 * past the end of `file`, which has room for fv_chunks_bound. */
void fv_chunk_seal(FvBuffer *file, const char *type, size_t size);
bool fv_chunk_append(FvBuffer *file, const char *type, FvBytes data, FvError *error);
