/* Finds a band's repeats on the host, for bands.c. A finder belongs to one thread. */
#pragma once

#include "backend/codec/deflate.h"

enum { FV_FINDER_BITS = 14, FV_MAX_PHRASES = FV_BAND_BYTES / FV_MIN_MATCH + 1 };

/* Some literals, and then a match. A band's last phrase has none. */
typedef struct {
    uint32_t literals;
    FvToken match;
} FvPhrase;

/* Zeroed, it has seen nothing. It may go on from one band to the next. */
typedef struct {
    uint16_t latest[1 << FV_FINDER_BITS]; /* by hash, the low bits of a position */
} FvFinder;

/* Parses the band of `scanlines` that begins at `start`. Returns the number of phrases. */
int fv_find_phrases(FvFinder *finder, FvPhrase *phrases, FvBytes scanlines, size_t start,
                    size_t pitch);
