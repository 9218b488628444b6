/* Mathematical morphology, and the distance transform. */
#pragma once

#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

enum { FV_MAX_DISK_RADIUS = 250, FV_MAX_FLOOD_PIXELS = 1 << 30 /* of `watershed` too */ };

typedef struct {
    /* Erosion or dilation: the least or the greatest sample at the offsets with x^2 + y^2 <=
     * radius^2. A disk that holds NaN gives any one of its samples. */
    void (*disk_morphology)(FvStream *s, FvImage dst, FvImage src, int radius, bool greatest,
                            FvBorder border);

    /* The exact Euclidean distance to the nearest zero of one channel; infinite if it has none. */
    void (*distance)(FvStream *s, FvImage dst, FvImage src);

    /* A pass of that along y, for any spacing: each sample of one channel of F32 becomes the least
     * of image(x, k, z) + (step * (y - k))^2. */
    void (*lower_envelope)(FvStream *s, FvImage image, double step);

    /* Geodesic reconstruction of one channel, in 2-D or 3-D: dilates `seed` under `bound`, or
     * erodes it over it, until nothing changes. NaN in the seed spreads nothing; in the bound it
     * stays, and nothing passes it. May wait for the stream. */
    void (*reconstruct)(FvStream *s, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                        bool diagonals);

    /* 1 where at most so many rounds of Guo and Hall's thinning leave a non-zero sample of one
     * channel, or 0. May wait for the stream. */
    void (*thin)(FvStream *s, FvImage dst, FvImage src, int rounds);
} FvMorphologyTable;
