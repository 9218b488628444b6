/* Finds a band's LZ77 matches on the host, for bands.c. A finder belongs to one thread. */
#pragma once

#include "backend/codec/deflate.h"

enum { FV_MATCH_HASH_BITS = 14, FV_MAX_SEQUENCES = FV_BAND_BYTES / FV_MIN_MATCH + 1 };

/* Some literals, and then a match. A band's last sequence has none. */
typedef struct {
    uint32_t literals;
    FvToken match;
} FvSequence;

/* Zeroed, it has seen nothing. It may go on from one band to the next. */
typedef struct {
    uint16_t latest[1 << FV_MATCH_HASH_BITS]; /* by hash, the low bits of a position */
} FvMatchFinder;

/* Parses the band of `scanlines` that begins at `start`. Returns the number of sequences. */
int fv_find_sequences(FvMatchFinder *finder, FvSequence *sequences, FvBytes scanlines, size_t start,
                      size_t pitch);
