/* Copies between any two layouts, moved and continued past the edges. Bound by memory. */
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/transpose.cuh"
#include "gpu/map/map.cuh"
#include "gpu/runtime/shareable.cuh"

struct Extension {
    FvImage dst, src;
    int dx, dy;
    FvBorder border;
    Patches patches;
};

template <typename Bits> DEVICE void extend_bits(const Extension &job)
{
    Spots spots = spots_in(job.patches, warp_in_grid());
    ptrdiff_t stride = spot_stride(job.dst, spots);
    for (int c = 0; c < job.dst.channels && spots.count > 0; c++) {
        Bits samples[SPOTS];
        gather(samples, (const Bits *)job.src.data, job.src, spots, c, job.dx, job.dy, job.border);
        Bits *first = (Bits *)job.dst.data + offset_of(job.dst, spots.x, spots.y, c);
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            if (k < spots.count)
                first[k * stride] = samples[k];
    }
}

DEVICE void extend_values(const Extension &job)
{
    Spots spots = spots_in(job.patches, warp_in_grid());
    for (int c = 0; c < job.dst.channels && spots.count > 0; c++) {
        float values[SPOTS];
        load_spots(values, job.src, spots, c, job.dx, job.dy, job.border);
        store_spots(job.dst, spots, c, values);
    }
}

template <auto KERNEL> static void start_copy(FvStream *s, const Extension &job)
{
    launch_shareable<KERNEL, PATCH_THREADS>(s, grid_for(job.patches), job);
}

static bool same_gapless_layout(FvImage a, FvImage b)
{
    return a.type == b.type && a.channels == b.channels &&
           ((fv_is_planar(a) && fv_is_planar(b)) || (fv_is_interleaved(a) && fv_is_interleaved(b)));
}

void gpu_extend(FvStream *s, FvImage dst, FvImage src, int left, int top, FvBorder border)
{
    bool is_copy = left == 0 && top == 0 && dst.width == src.width && dst.height == src.height;
    if (is_copy && same_gapless_layout(dst, src)) {
        gpu_copy(s, dst.data, src.data, fv_image_bytes(dst));
        return;
    }
    if (is_copy && (copy_transposed(s, dst, src) || run_compiled_copy(s, dst, src)))
        return;
    size_t size = fv_type_size(dst.type);
    auto *start = dst.type != src.type ? start_copy<extend_values>
                  : size == 1          ? start_copy<extend_bits<uint8_t>>
                  : size == 2          ? start_copy<extend_bits<uint16_t>>
                  : size == 4          ? start_copy<extend_bits<uint32_t>>
                                       : start_copy<extend_bits<uint64_t>>;
    start(s, {dst, src, -left, -top, border, patches_of(dst)});
}
