/* How pointwise kernels cover an image: each warp takes a patch of 32 x 4 pixels, or 128 x 1 of a
 * signal, and each thread four of those. Accesses coalesce, and four loads are in flight. */
#pragma once

#include "gpu/kernels/samples.cuh"
#include "gpu/runtime/launch.cuh"

#include <type_traits>

enum { SPOTS = 4, PATCH_THREADS = 128 };

struct Patches {
    int width, height;
    int step_x, step_y; /* between a thread's pixels */
    unsigned across, count;
};

/* A thread's pixels: (x, y) and `count` - 1 steps on from there. */
struct Spots {
    int x, y, step_x, step_y, count;
};

static inline Patches patches_of(FvImage image)
{
    bool is_flat = image.height < SPOTS;
    unsigned across = FV_DIV_UP(image.width, is_flat ? WARP * SPOTS : WARP);
    unsigned down = is_flat ? image.height : FV_DIV_UP(image.height, SPOTS);
    return {image.width, image.height, is_flat ? WARP : 0, is_flat ? 0 : 1, across, across * down};
}

static inline Grid grid_for(const Patches &patches)
{
    return grid_for((size_t)patches.count * WARP, PATCH_THREADS);
}

DEVICE unsigned warp_in_grid()
{
    return blockIdx.x * (blockDim.x / WARP) + threadIdx.x / WARP;
}

DEVICE Spots spots_in(const Patches &patches, unsigned patch)
{
    int lane = threadIdx.x % WARP;
    int column = patch % patches.across, row = patch / patches.across;
    Spots spots = {column * WARP + lane, row * SPOTS, patches.step_x, patches.step_y, 0};
    if (patches.step_x) {
        spots.x = column * WARP * SPOTS + lane;
        spots.y = row;
    }
    if (spots.x < patches.width && spots.y < patches.height)
        spots.count = min(SPOTS, patches.step_x ? FV_DIV_UP(patches.width - spots.x, WARP)
                                                : patches.height - spots.y);
    return spots;
}

DEVICE ptrdiff_t spot_stride(const FvImage &image, const Spots &spots)
{
    return spots.step_x * image.x_stride + spots.step_y * image.y_stride;
}

/* The samples of `data`, which is the image's, at the spots moved by (dx, dy). */
template <typename T>
DEVICE void gather(T (&samples)[SPOTS], const T *data, const FvImage &image, const Spots &spots,
                   int channel, int dx = 0, int dy = 0, FvBorder border = FV_BORDER_ZERO)
{
    int x = spots.x + dx, y = spots.y + dy;
    if (x >= 0 && x + (SPOTS - 1) * spots.step_x < image.width && y >= 0 &&
        y + (SPOTS - 1) * spots.step_y < image.height) {
        const T *first = data + offset_of(image, x, y, channel);
        ptrdiff_t stride = spot_stride(image, spots);
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            samples[k] = first[k * stride];
        return;
    }
#pragma unroll
    for (int k = 0; k < SPOTS; k++) {
        int column = border_index(x + k * spots.step_x, image.width, border);
        int row = border_index(y + k * spots.step_y, image.height, border);
        samples[k] = column < 0 || row < 0 ? T() : data[offset_of(image, column, row, channel)];
    }
}

DEVICE void load_spots(float (&values)[SPOTS], const FvImage &image, const Spots &spots,
                       int channel, int dx = 0, int dy = 0, FvBorder border = FV_BORDER_ZERO)
{
    with_any_real(image, [&](auto *data) {
        std::remove_pointer_t<decltype(data)> samples[SPOTS];
        gather(samples, data, image, spots, channel, dx, dy, border);
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            values[k] = to_float(samples[k]);
    });
}

DEVICE void store_spots(const FvImage &image, const Spots &spots, int channel,
                        const float (&values)[SPOTS])
{
    with_any_real(image, [&](auto *data) {
        auto *first = data + offset_of(image, spots.x, spots.y, channel);
        ptrdiff_t stride = spot_stride(image, spots);
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            if (k < spots.count)
                store(first + k * stride, values[k]);
    });
}
