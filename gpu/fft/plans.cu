#include "gpu/fft/plans.cuh"

#include <memory>
#include <mutex>
#include <new>

enum {
    SHORTEST_LINE = 1 << 8,
    LONGEST_WARM_LINE = 1 << 16, /* serves sides up to 32,768 */
    KEPT_PLANS = 48,
};

#ifdef FOVEA_SHIM
enum { BATCH_POINTS = 1 << 13 };
#else
enum { BATCH_POINTS = 1 << 21 }; /* 16 MiB, which stays in the L2 cache from pass to pass */
#endif

namespace
{
struct Plan {
    FftShape shape = {};
    uint64_t last_use = 0; /* under the table's lock */

    std::mutex lock; /* over the rest, from setting the stream until the work is queued */
    bool is_made = false;
    cufftHandle handle = 0;
    size_t work_bytes = 0;

    ~Plan()
    {
        if (is_made)
            cufftDestroy(handle); /* waits for the work that uses it */
    }
};
} // namespace

struct FftPlans {
    std::mutex lock;
    std::shared_ptr<Plan> kept[KEPT_PLANS];
    uint64_t uses = 0;
    uint64_t made = 0; /* atomic */
};

FftShape fft_line_batch(int length)
{
    int padded = SHORTEST_LINE;
    while (padded < length)
        padded *= 2;
    return {CUFFT_C2C, padded, 1, FV_MAX(BATCH_POINTS / padded, 1)};
}

static bool same_shape(FftShape a, FftShape b)
{
    return a.type == b.type && a.width == b.width && a.height == b.height && a.batch == b.batch;
}

/* The plan of this shape, made or not. A new one takes the place of the longest unused. */
static std::shared_ptr<Plan> find_plan(FftPlans *plans, FftShape shape)
{
    std::shared_ptr<Plan> evicted; /* goes after the lock does */
    std::lock_guard<std::mutex> guard(plans->lock);
    std::shared_ptr<Plan> *slot = plans->kept;
    for (std::shared_ptr<Plan> &plan : plans->kept) {
        if (!plan || same_shape(plan->shape, shape)) {
            slot = &plan;
            break;
        }
        if (plan->last_use < (*slot)->last_use)
            slot = &plan;
    }
    if (!*slot || !same_shape((*slot)->shape, shape)) {
        evicted = *slot;
        *slot = std::make_shared<Plan>();
        (*slot)->shape = shape;
    }
    (*slot)->last_use = ++plans->uses;
    return *slot;
}

static cufftResult make_plan(FftPlans *plans, Plan *plan)
{
    if (plan->is_made)
        return CUFFT_SUCCESS;
    cufftResult result = cufftCreate(&plan->handle);
    if (result != CUFFT_SUCCESS)
        return result;

    FftShape shape = plan->shape;
    long long sides[] = {shape.height, shape.width};
    int rank = shape.height > 1 ? 2 : 1;
    cufftSetAutoAllocation(plan->handle, 0);
    result = cufftMakePlanMany64(plan->handle, rank, sides + 2 - rank, nullptr, 1, 0, nullptr, 1, 0,
                                 shape.type, shape.batch, &plan->work_bytes);
    plan->is_made = result == CUFFT_SUCCESS;
    if (plan->is_made)
        __atomic_add_fetch(&plans->made, 1, __ATOMIC_RELAXED);
    else
        cufftDestroy(plan->handle);
    return result;
}

static cufftResult queue_plan(FvStream *s, const Plan *plan, void *dst, void *src, int direction)
{
    Scratch<char> work(s, plan->work_bytes);
    if (!work.get())
        return CUFFT_ALLOC_FAILED;
    cufftSetStream(plan->handle, gpu_handle(s));
    cufftSetWorkArea(plan->handle, work.get());
    switch (plan->shape.type) {
    case CUFFT_R2C:
        return cufftExecR2C(plan->handle, (float *)src, (cufftComplex *)dst);
    case CUFFT_C2R:
        return cufftExecC2R(plan->handle, (cufftComplex *)src, (float *)dst);
    default:
        return cufftExecC2C(plan->handle, (cufftComplex *)src, (cufftComplex *)dst, direction);
    }
}

void fft_execute(FvStream *s, FftShape shape, void *dst, void *src, int direction)
{
    if (fv_failed(s->error))
        return;
    GpuDevice *device = gpu_device(s->device);
    gpu_handle(s); /* so that a branch pauses here, and not under the lock */
    std::shared_ptr<Plan> plan = find_plan(device->plans, shape);
    std::lock_guard<std::mutex> guard(plan->lock);
    cufftResult result = make_plan(device->plans, plan.get());
    if (result == CUFFT_SUCCESS)
        result = queue_plan(s, plan.get(), dst, src, direction);

    if (result == CUFFT_ALLOC_FAILED)
        gpu_check(s, cudaErrorMemoryAllocation, "planning a Fourier transform");
    else if (result != CUFFT_SUCCESS)
        fv_fail(s->error, FV_INTERNAL, "cuFFT failed with code %d on %d x %d samples.", (int)result,
                shape.width, shape.height);
}

FftPlans *fft_plans_create()
{
    return new (std::nothrow) FftPlans;
}

void fft_plans_destroy(FftPlans *plans)
{
    delete plans;
}

bool fft_plans_warm_up(FftPlans *plans, int step)
{
    if (step > __builtin_ctz(LONGEST_WARM_LINE / SHORTEST_LINE))
        return false;
    std::shared_ptr<Plan> plan = find_plan(plans, fft_line_batch(SHORTEST_LINE << step));
    std::lock_guard<std::mutex> guard(plan->lock);
    make_plan(plans, plan.get()); /* a failure shows again, to the job that needs the plan */
    return true;
}

uint64_t fft_plans_made(FftPlans *plans)
{
    return __atomic_load_n(&plans->made, __ATOMIC_RELAXED);
}
