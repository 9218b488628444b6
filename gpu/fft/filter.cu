/* The product of a spectrum and a filter. A thread takes one frequency of every channel, so a
 * shared filter is read once. Bound by memory. */
#include "gpu/fft/complex.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/launch.cuh"

struct Product {
    float2 *dst;
    const float2 *src;
    size_t plane, filter_plane;
    int channels;
    bool conjugate;
    float scale;
};

template <typename Term> static __global__ void multiply(Product job, const Term *filter)
{
    enum { IN_FLIGHT = 4 };
    size_t i = thread_in_grid();
    for (int first = 0; first < job.channels && i < job.plane; first += IN_FLIGHT) {
        float2 products[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            int c = min(first + k, job.channels - 1);
            float2 factor =
                conjugate_if(job.conjugate, as_complex(filter[c * job.filter_plane + i]));
            products[k] = job.src[c * job.plane + i] * (factor * job.scale);
        }
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            if (first + k < job.channels)
                job.dst[(first + k) * job.plane + i] = products[k];
    }
}

void gpu_filter_spectrum(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                         float scale)
{
    size_t plane = fv_pixel_count(dst);
    Product job = {(float2 *)dst.data,
                   (const float2 *)src.data,
                   plane,
                   filter.channels > 1 ? plane : 0,
                   dst.channels,
                   conjugate,
                   scale};
    if (filter.type == FV_C64)
        launch(s, multiply<float2>, grid_for(plane), job, (const float2 *)filter.data);
    else
        launch(s, multiply<float>, grid_for(plane), job, (const float *)filter.data);
}
