/* Four pixels a thread, with the table read through the cache. Bound by memory. */
#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

#include "backend/formulas/lookup.h"

struct Lookup {
    FvImage dst, src;
    FvTable table; /* its first channel */
    ptrdiff_t table_stride;
    Patches patches;
};

static __global__ void look_up(Lookup job)
{
    Spots spots = spots_in(job.patches, warp_in_grid());
    FvTable table = job.table;
    for (int c = 0; c < job.dst.channels && spots.count > 0; c++) {
        float values[SPOTS];
        with_input(job.src, [&](auto *data) {
            std::remove_pointer_t<decltype(data)> samples[SPOTS];
            gather(samples, data, job.src, spots, c);
#pragma unroll
            for (int k = 0; k < SPOTS; k++)
                values[k] = fv_look_up(&table, to_double(samples[k]));
        });
        store_spots(job.dst, spots, c, values);
        table.entries += job.table_stride;
    }
}

void gpu_lookup(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain)
{
    if (lookup_on_bytes(s, dst, src, table, domain))
        return;
    Lookup job = {dst, src, fv_table_of(table, domain), table.c_stride, patches_of(dst)};
    launch(s, look_up, grid_for(job.patches), job);
}
