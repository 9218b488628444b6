#include "cpu/runtime/tiles.h"

#include "core/parallel.h"

enum {
    LIGHT_TILE_SAMPLES = 1 << 15,
    SERIAL_SAMPLES = 1 << 16, /* a light pass over these takes as long as waking a thread */
    SQUARE_TILE = 64,
    CACHED_FLOATS = 96 * 1024, /* within a second-level cache */
    WIDEST_STRIP = 2048,       /* long rows keep the prefetchers busy */
};

typedef struct {
    FvTiling tiling;
    FvTileTask *task;
    const void *job;
    const FvCancelToken *cancel;
    uint8_t *scratch;
} Loop;

bool fv_tile_alive(const FvTile *tile)
{
    FvError unheard; /* the stream's own thread finds the reason again */
    unheard.status = FV_OK;
    return fv_cancel_check(tile->cancel, &unheard);
}

static void run_tile(void *context, int index, int worker)
{
    const Loop *loop = context;
    const FvTiling *t = &loop->tiling;
    int columns = FV_DIV_UP(t->width, t->tile_width);
    FvTile tile = {
        .left = index % columns * t->tile_width,
        .top = index / columns * t->tile_height,
        .index = index,
        .worker = worker,
        .cancel = loop->cancel,
        .scratch = loop->scratch ? loop->scratch + (size_t)worker * t->scratch : NULL,
    };
    tile.width = FV_MIN(t->tile_width, t->width - tile.left);
    tile.height = FV_MIN(t->tile_height, t->height - tile.top);
    if (fv_tile_alive(&tile))
        loop->task(loop->job, &tile);
}

int fv_tile_count(FvTiling tiling)
{
    return FV_DIV_UP(tiling.width, tiling.tile_width) *
           FV_DIV_UP(tiling.height, tiling.tile_height);
}

bool fv_for_tiles(FvStream *s, FvTiling tiling, FvTileTask *task, const void *job)
{
    int count = fv_tile_count(tiling);
    int workers = tiling.serial ? 1 : FV_MIN(count, fv_parallel_width());
    Loop loop = {tiling, task, job, s->cancel, NULL};
    if (tiling.scratch)
        loop.scratch = fv_stream_alloc(s, (size_t)workers * tiling.scratch);
    if (!fv_failed(s->error) && workers > 1)
        fv_parallel_for(count, run_tile, &loop);
    else if (!fv_failed(s->error))
        for (int i = 0; i < count; i++)
            run_tile(&loop, i, 0);
    fv_stream_free(s, loop.scratch);
    return fv_stream_alive(s);
}

FvTiling fv_light_tiling(FvImage shape, int longest_row, bool across_rows)
{
    int width = FV_MIN(shape.width, across_rows ? SQUARE_TILE : longest_row);
    return (FvTiling){
        .width = shape.width,
        .height = shape.height,
        .tile_width = width,
        .tile_height = FV_DIV_UP(LIGHT_TILE_SAMPLES / shape.channels, width),
        .serial = fv_sample_count(shape) <= SERIAL_SAMPLES,
    };
}

/* The length of the fewest equal parts, of at most about `longest`, that make up `length`. */
static int even_part(int length, int longest)
{
    return FV_DIV_UP(length, FV_DIV_UP(length, longest));
}

FvTiling fv_strip_tiling(FvImage shape, int held_rows, int overlap)
{
    int widest = FV_CLAMP(CACHED_FLOATS / held_rows, 2 * FV_STRIP, WIDEST_STRIP);
    FvTiling tiling = {
        .width = shape.width,
        .height = shape.height,
        .tile_width = FV_ROUND_UP(even_part(shape.width, widest), FV_STRIP),
        .tile_height = even_part(shape.height, 64 + 12 * overlap),
        .serial = fv_sample_count(shape) * (size_t)(8 + overlap) <= 8 * (size_t)SERIAL_SAMPLES,
    };
    int enough = 3 * fv_parallel_width() - 2;
    while (!tiling.serial && fv_tile_count(tiling) < enough && tiling.tile_width > 4 * FV_STRIP)
        tiling.tile_width = FV_ROUND_UP(tiling.tile_width / 2, FV_STRIP);
    return tiling;
}
