/* Shares a rectangle of work among the threads, for the thread that holds the stream. Wherever a
 * tile's position bears on rounding it follows from the sizes alone, which is why results do not
 * depend on the number of threads. */
#pragma once

#include "core/image.h"
#include "core/stream.h"

typedef struct {
    int left, top, width, height;
    int index;  /* in raster order */
    int worker; /* under fv_parallel_width() */
    const FvCancelToken *cancel;
    uint8_t *scratch; /* this thread's; not cleared */
} FvTile;

typedef struct {
    int width, height;
    int tile_width, tile_height;
    size_t scratch; /* the sum of fv_scratch_size over what a tile takes */
    bool serial;    /* too little work to be worth waking a thread for */
} FvTiling;

typedef void FvTileTask(const void *job, FvTile *tile);

/* False once the job has failed, is canceled or is late; tiles may then have been skipped. */
bool fv_for_tiles(FvStream *s, FvTiling tiling, FvTileTask *task, const void *job);
int fv_tile_count(FvTiling tiling);

/* For a task that can run long. Any thread may call it. */
bool fv_tile_alive(const FvTile *tile);

/* Tiles for one light pass over an image, square if that reads `across_rows` of its source. */
FvTiling fv_light_tiling(FvImage shape, int longest_row, bool across_rows);

/* Tiles for a filter that keeps `held_rows` rows of floats in the cache as it moves down, and
 * reads `overlap` more rows than it writes. Their width is a multiple of FV_STRIP, and less for
 * more threads: a result must not depend on it. */
FvTiling fv_strip_tiling(FvImage shape, int held_rows, int overlap);
enum { FV_STRIP = 32 };

static inline bool fv_lies_across_rows(FvImage image)
{
    return image.x_stride > FV_MAX_CHANNELS * 2 || image.x_stride < -FV_MAX_CHANNELS * 2;
}

static inline size_t fv_scratch_size(size_t count, size_t size)
{
    return FV_ROUND_UP(count * size, 64);
}

static inline void *fv_take_scratch(FvTile *tile, size_t count, size_t size)
{
    void *memory = tile->scratch;
    tile->scratch += fv_scratch_size(count, size);
    return memory;
}

static inline FvImage fv_tile_view(FvImage image, const FvTile *tile)
{
    return fv_window(image, tile->left, tile->top, tile->width, tile->height);
}
