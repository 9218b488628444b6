/* A plain transform in doubles behind cuFFT's interface. It takes every liberty that cuFFT may: it
 * overwrites the work area, and the input of a transform from complex to real. */
#include "tests/shim/device.h"

#include <complex>
#include <cufft.h>
#include <map>
#include <mutex>
#include <vector>

namespace
{

using Complex = std::complex<double>;
using Line = std::vector<Complex>;

/* Where one side's samples lie, in units of a sample. */
struct Layout {
    long long width, stride, row, distance;
    bool real;

    long long offset(long long item, long long y, long long x) const
    {
        return item * distance + y * row + x * stride;
    }
};

struct Plan {
    cufftType type;
    long long width, height, batch;
    Layout in, out;
    bool needs_area;
    void *area;
    size_t area_size;
    int gpu;

    size_t bytes(const Layout &side) const
    {
        return (side.offset(batch - 1, height - 1, side.width - 1) + 1) * (side.real ? 4 : 8);
    }
};

std::mutex lock;
std::map<cufftHandle, Plan> plans;

template <typename Action> cufftResult with_plan(cufftHandle handle, Action action)
{
    std::lock_guard guard(lock);
    auto found = plans.find(handle);
    if (found == plans.end())
        return CUFFT_INVALID_PLAN;
    action(found->second);
    return CUFFT_SUCCESS;
}

/* Stockham's algorithm: one pass for each prime factor of the length. */
void transform_line(Line &line, const Line &roots)
{
    size_t length = line.size(), factor = 2;
    Line next(length);
    for (size_t done = 1; done < length; done *= factor) {
        while (length / done % factor)
            factor++;
        size_t rest = length / done / factor;
        for (size_t k = 0; k < done * factor; k++)
            for (size_t i = 0; i < rest; i++) {
                const Complex *terms = &line[k % done * factor * rest + i];
                Complex sum = terms[0];
                for (size_t term = 1; term < factor; term++)
                    sum += terms[term * rest] * roots[term * k * rest % length];
                next[k * rest + i] = sum;
            }
        line.swap(next);
    }
}

void transform_axis(Line &plane, long long length, long long step, long long count,
                    long long distance, int direction)
{
    Line roots(length), line(length);
    for (long long i = 0; i < length; i++)
        roots[i] = std::polar(1.0, direction * 2 * M_PI * (double)i / (double)length);
    for (long long index = 0; index < count; index++) {
        for (long long i = 0; i < length; i++)
            line[i] = plane[index * distance + i * step];
        transform_line(line, roots);
        for (long long i = 0; i < length; i++)
            plane[index * distance + i * step] = line[i];
    }
}

Line gather(const Plan &plan, const float *in, long long item)
{
    Line plane(plan.width * plan.height);
    for (long long y = 0; y < plan.height; y++)
        for (long long x = 0; x < plan.in.width; x++) {
            long long at = plan.in.offset(item, y, x);
            plane[y * plan.width + x] = plan.in.real ? in[at] : Complex(in[2 * at], in[2 * at + 1]);
        }
    for (long long y = 0; y < plan.height; y++)
        for (long long x = plan.in.width; x < plan.width; x++)
            plane[y * plan.width + x] =
                conj(plane[(plan.height - y) % plan.height * plan.width + plan.width - x]);
    return plane;
}

void scatter(const Plan &plan, float *out, long long item, const Line &plane)
{
    for (long long y = 0; y < plan.height; y++)
        for (long long x = 0; x < plan.out.width; x++) {
            long long at = plan.out.offset(item, y, x);
            Complex value = plane[y * plan.width + x];
            if (plan.out.real)
                out[at] = (float)value.real();
            else
                ((float2 *)out)[at] = {(float)value.real(), (float)value.imag()};
        }
}

void transform(const Plan &plan, float *in, float *out, int direction)
{
    if (plan.needs_area)
        shim::poison(plan.area, plan.area_size);
    for (long long item = 0; item < plan.batch; item++) {
        Line plane = gather(plan, in, item);
        transform_axis(plane, plan.width, 1, plan.height, plan.width, direction);
        transform_axis(plane, plan.height, plan.width, plan.width, 1, direction);
        scatter(plan, out, item, plane);
    }
    if (plan.type == CUFFT_C2R && in != out)
        shim::poison(in, plan.bytes(plan.in));
}

cufftResult refuse(cufftResult result, const char *reason)
{
    shim::refuse(cudaPeekAtLastError(), reason);
    return result;
}

cufftResult execute(cufftHandle handle, cufftType type, void *in, void *out, int direction)
{
    Plan plan = {};
    if (with_plan(handle, [&](Plan &found) { plan = found; }) || plan.type != type)
        return refuse(CUFFT_INVALID_PLAN, "there is no plan for this type of transform");
    if (plan.gpu != shim::current_gpu())
        return refuse(CUFFT_INVALID_PLAN, "a plan is another GPU's");
    if (((uintptr_t)in | (uintptr_t)out) % sizeof(cufftComplex))
        return refuse(CUFFT_INVALID_VALUE, "cuFFT needs even real samples aligned to 8 bytes");
    if (in == out && type != CUFFT_C2C)
        return refuse(CUFFT_INVALID_VALUE, "the shim has no real transform in place");
    if (!shim::is_device_memory(in, plan.bytes(plan.in)) ||
        !shim::is_device_memory(out, plan.bytes(plan.out)))
        return refuse(CUFFT_EXEC_FAILED, "a transform's samples are not within device memory");
    if (plan.needs_area && !shim::is_device_memory(plan.area, plan.area_size))
        return refuse(CUFFT_NO_WORKSPACE, "a transform's work area is missing or too small");
    shim::enqueue([=] { transform(plan, (float *)in, (float *)out, direction); });
    return CUFFT_SUCCESS;
}

} // namespace

cufftResult cufftGetVersion(int *version)
{
    *version = 11000;
    return CUFFT_SUCCESS;
}

cufftResult cufftCreate(cufftHandle *handle)
{
    static cufftHandle last;
    std::lock_guard guard(lock);
    *handle = ++last;
    plans[*handle] = {};
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle)
{
    std::lock_guard guard(lock);
    return plans.erase(handle) ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int automatic)
{
    return with_plan(handle, [=](Plan &plan) { plan.needs_area = !automatic; });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *area)
{
    return with_plan(handle, [=](Plan &plan) { plan.area = area; });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t /*stream*/)
{
    return with_plan(handle, [](Plan & /*plan*/) {});
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, const long long *lengths,
                                const long long *in_embed, long long in_stride,
                                long long in_distance, const long long *out_embed,
                                long long out_stride, long long out_distance, cufftType type,
                                long long batch, size_t *work_size)
{
    if (rank < 1 || rank > 2 || batch < 1 || lengths[0] < 1 || lengths[rank - 1] < 1)
        return refuse(CUFFT_INVALID_SIZE, "a transform is empty, or has over two dimensions");
    long long width = lengths[rank - 1], height = rank == 2 ? lengths[0] : 1;
    auto layout = [&](bool real, const long long *embed, long long stride, long long distance) {
        long long across = real || type == CUFFT_C2C ? width : width / 2 + 1;
        if (!in_embed || !out_embed)
            return Layout{across, 1, across, across * height, real};
        return Layout{across, stride, embed[rank - 1] * stride, distance, real};
    };
    return with_plan(handle, [&](Plan &plan) {
        plan.gpu = shim::current_gpu();
        plan.type = type;
        plan.width = width;
        plan.height = height;
        plan.batch = batch;
        plan.in = layout(type == CUFFT_R2C, in_embed, in_stride, in_distance);
        plan.out = layout(type == CUFFT_C2R, out_embed, out_stride, out_distance);
        *work_size = plan.area_size = min(plan.in.width, plan.out.width) * height * batch * 8;
    });
}

cufftResult cufftExecR2C(cufftHandle handle, cufftReal *in, cufftComplex *out)
{
    return execute(handle, CUFFT_R2C, in, out, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle handle, cufftComplex *in, cufftReal *out)
{
    return execute(handle, CUFFT_C2R, in, out, CUFFT_INVERSE);
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex *in, cufftComplex *out, int direction)
{
    return execute(handle, CUFFT_C2C, in, out, direction);
}
