/* What the host passes to a compiled map. NVRTC reads this file too, so it includes nothing. */
#pragma once

enum {
    RUN = 4, /* pixels side by side that one thread takes from each of its rows */
    MAP_THREADS = 128,
    MAP_IMAGES = 9, /* the output, then the inputs */
    MAP_CONSTANTS = 96,
    MAP_TABLES = 6,
};

struct MapImage {
    char *data;                   /* rounded down to its layout's unit */
    long long y_stride, c_stride; /* in bytes */
};

/* In the interior, threads take whole runs and no neighbor lies outside. The rest is the rim, for
 * which the first blocks have a thread a pixel. */
struct MapArguments {
    MapImage images[MAP_IMAGES];
    float constants[MAP_CONSTANTS];
    int width, height;
    int left, right, top, bottom; /* of the interior; all 0 where there is none */
    unsigned rim_pixels, rim_blocks;
    unsigned across; /* warps for one band of rows */
};
