#include "gpu/map/map.cuh"

#include "gpu/kernels/primitives.cuh"
#include "gpu/map/kernel_cache.cuh"
#include "gpu/runtime/launch.cuh"

/* The interior begins and ends on whole runs and whole bands, as far out as the neighbors allow. */
static void mark_interior(MapArguments *arguments, const FvMap *map, int rows)
{
    int reach_x = 0, reach_y = 0;
    for (int i = 0; i < map->length; i++) {
        reach_x = FV_MAX(reach_x, abs(map->code[i].dx));
        reach_y = FV_MAX(reach_y, abs(map->code[i].dy));
    }
    int left = FV_ROUND_UP(reach_x, RUN), right = (arguments->width - reach_x) / RUN * RUN;
    int bands = (arguments->height - 2 * reach_y) / rows;
    if (left >= right || bands <= 0)
        return;
    arguments->left = left;
    arguments->right = right;
    arguments->top = reach_y;
    arguments->bottom = reach_y + bands * rows;
}

bool run_compiled_map(FvStream *s, FvImage dst, const FvMap *map)
{
    KernelCache *kernel_cache = gpu_device(s->device)->maps;
    size_t pixels = fv_pixel_count(dst);
    Signature signature;
    MapArguments arguments = {};
    if (!kernel_cache_considers(kernel_cache, pixels) ||
        !write_signature(&signature, &arguments, dst, map))
        return false;
    MapKernel kernel = kernel_cache_find(kernel_cache, signature, pixels);
    if (!kernel)
        return false;

    mark_interior(&arguments, map, signature.rows);
    size_t inner_height = arguments.bottom - arguments.top;
    arguments.rim_pixels = pixels - (arguments.right - arguments.left) * inner_height;
    arguments.rim_blocks = FV_DIV_UP(arguments.rim_pixels, MAP_THREADS);
    arguments.across = FV_DIV_UP(dst.width, WARP * RUN);
    Grid grid = grid_for(arguments.across * inner_height / signature.rows * WARP, MAP_THREADS);
    grid.blocks.x += arguments.rim_blocks;
    grid.starts_early = gpu_properties(s).major >= 9; /* the JIT compiles for this very GPU */
    launch(s, kernel, grid, arguments);
    return true;
}

bool run_compiled_copy(FvStream *s, FvImage dst, FvImage src)
{
    if (dst.type > FV_F32 || src.type > FV_F32) /* the others do not pass through floats whole */
        return false;
    FvMap copy = {1, 1, 0, 0, {src}, {}, {}};
    for (int c = 0; c < dst.channels; c++) {
        copy.code[copy.length++] = {FV_OP_LOAD, 0, 0, (uint8_t)c, FV_BORDER_ZERO, 0, 0};
        copy.code[copy.length++] = {FV_OP_STORE, 0, 0, (uint8_t)c, 0, 0, 0};
    }
    return run_compiled_map(s, dst, &copy);
}

void gpu_map(FvStream *s, FvImage dst, const FvMap *map)
{
    if (!run_compiled_map(s, dst, map))
        interpret_map(s, dst, map);
}
