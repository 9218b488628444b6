/* Where the coded tiles of a HEIC file's primary image lie. An image that is no grid has one. */
#pragma once

#include "core/base.h"

enum { FV_MAX_HEIC_TILES = 1024 };

typedef struct {
    int columns, rows;
    uint32_t width, height; /* of a grid, or 0 */
    FvBytes configuration;  /* the `hvcC` box, which all share */
    /* The `colr` boxes of code points, from after the word nclx, or empty. */
    FvBytes tile_codes, image_codes;
    FvBytes data[FV_MAX_HEIC_TILES]; /* row by row. Together they are no larger than the file */
} FvHeicTiles;

/* False unless they are laid out as phones and libheif do it. */
bool fv_heic_find_tiles(FvHeicTiles *tiles, FvBytes file);
