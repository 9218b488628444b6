/* bench-npp: times NPP's routines as bench-steps times ours. harness.h describes the input, whose
 * tasks are ROUTINE[:NUMBER], from npp_routines.c and npp_catalog.c. */
#include "bench/timers/harness.h"
#include "bench/timers/npp_routines.h"

#include <math.h>
#include <nppcore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIDE = 63, SLACK_ROWS = MAX_SIDE, DIVISOR = 1 << 16 };

static NppStreamContext context;
static cudaEvent_t first_event, last_event;
static void *ballast[2];

static struct {
    const NppRoutine *routine;
    NppCall call;
    FvImage dst_shape;
    Npp8u *copies[BENCH_MAX_RUNS], *results[BENCH_MAX_RUNS];
    int copy_count, next_copy;
    void *blocks[2 * BENCH_MAX_RUNS + 4]; /* those, the scratch, and the parts or the mask */
    int block_count;
} job;

static bool check(cudaError_t status, FvError *error)
{
    return status == cudaSuccess ||
           fv_fail(error, FV_INTERNAL, "CUDA: %s", cudaGetErrorString(status));
}

/* Device memory until the job ends, with slack on both sides, and a copy of `from` if given. */
static void *allocate(size_t size, const void *from, FvError *error)
{
    size_t slack = FV_ROUND_UP((size_t)job.call.step * SLACK_ROWS, 512);
    void *block = NULL;
    if (fv_failed(error) || !check(cudaMalloc(&block, size + 2 * slack), error))
        return NULL;
    job.blocks[job.block_count++] = block;
    char *data = (char *)block + slack;
    if (from)
        check(cudaMemcpy(data, from, size, cudaMemcpyDefault), error);
    return data;
}

static void load_kernel(FvImage kernel, FvError *error)
{
    if (!kernel.data || kernel.type != FV_F32 || kernel.channels != 1 || kernel.width > MAX_SIDE ||
        (kernel.height != 1 && kernel.height != kernel.width)) {
        fv_fail(error, FV_BAD_REQUEST, "it needs kernel=FILE: a row or a square of floats");
        return;
    }
    static Npp32s integers[MAX_SIDE * MAX_SIDE];
    const float *weights = kernel.data;
    size_t count = fv_pixel_count(kernel);
    for (size_t i = 0; i < count; i++) {
        integers[i] = (Npp32s)lroundf(weights[i] * DIVISOR);
        job.call.divisor += integers[i];
    }
    job.call.side = kernel.width;
    job.call.weights = allocate(count * sizeof *weights, weights, error);
    job.call.integers = allocate(count * sizeof *integers, integers, error);
}

static void set_window(int side, FvError *error)
{
    static Npp8u ones[MAX_SIDE * MAX_SIDE];
    memset(ones, 1, sizeof ones);
    job.call.side = side;
    job.call.mask = allocate(sizeof ones, ones, error);
}

static const NppRoutine *find_routine(const char *name, size_t length)
{
    const NppRoutine *const tables[] = {npp_routines, npp_catalog};
    for (int i = 0; i < FV_COUNT(tables); i++)
        for (const NppRoutine *routine = tables[i]; routine->name; routine++)
            if (strlen(routine->name) == length && strncmp(routine->name, name, length) == 0)
                return routine;
    return NULL;
}

/* Settles the routine, its window and the shape of its result. */
static bool read_task(const BenchJob *wanted, FvError *error)
{
    const char *colon = strchrnul(wanted->task, ':');
    long number = *colon ? strtol(colon + 1, NULL, 10) : 0;
    job.routine = find_routine(wanted->task, (size_t)(colon - wanted->task));
    if (!job.routine)
        return fv_fail(error, FV_BAD_REQUEST, "no routine is called '%s'", wanted->task);

    FvImage shape = wanted->picture;
    if (job.routine->takes == TAKES_KERNEL) {
        load_kernel(bench_part(wanted, "kernel"), error);
    } else if (job.routine->takes == TAKES_SIDE) {
        if (number < 1 || number > MAX_SIDE)
            return fv_fail(error, FV_BAD_REQUEST, "it needs :SIDE, from 1 to %d", MAX_SIDE);
        set_window((int)number, error);
    } else if (job.routine->takes == TAKES_WIDTH) {
        if (number < 1 || number > shape.width)
            return fv_fail(error, FV_BAD_REQUEST, "it needs :WIDTH, from 1 to %d", shape.width);
        long height = lround((double)shape.height * (double)number / shape.width);
        shape = fv_resized(shape, (int)number, (int)FV_MAX(height, 1));
    }
    shape.channels = job.routine->dst_channels;
    job.dst_shape = shape;
    job.call.dst_size = (NppiSize){shape.width, shape.height};
    job.call.dst_step = shape.width * shape.channels;
    return !fv_failed(error);
}

static void begin(const BenchJob *wanted, FvError *error)
{
    FvImage picture = wanted->picture;
    if (picture.type != FV_U8 || wanted->floats) {
        fv_fail(error, FV_BAD_REQUEST, "NPP is timed on 8 bits only");
        return;
    }
    job.call = (NppCall){
        .size = {picture.width, picture.height},
        .step = picture.width * picture.channels,
        .context = context,
    };
    if (!read_task(wanted, error))
        return;

    size_t bytes = fv_image_bytes(picture);
    job.copy_count = bench_copy_count(wanted, bytes);
    for (int i = 0; i < job.copy_count; i++)
        job.copies[i] = allocate(bytes, i ? job.copies[0] : picture.data, error);
    FvImage other = bench_part(wanted, "other");
    if (other.data)
        job.call.other = allocate(fv_image_bytes(other), other.data, error);
    if (job.routine->scratch_bytes)
        job.call.scratch = allocate(job.routine->scratch_bytes(&job.call), NULL, error);
    check(cudaDeviceSynchronize(), error);
}

static void run_once(Npp8u *dst, FvError *error)
{
    job.call.src = job.copies[job.next_copy++ % job.copy_count];
    job.call.dst = dst;
    NppStatus status = job.routine->run(&job.call);
    if (status < 0) /* warnings are above zero */
        fv_fail(error, FV_INTERNAL, "NPP returned %d", (int)status);
}

static double time_batch(int runs, FvError *error)
{
    for (int i = 0; i < runs; i++)
        if (!job.results[i])
            job.results[i] = allocate(fv_image_bytes(job.dst_shape), NULL, error);

    for (int i = 0; i < BENCH_HEAD_START_PASSES; i++)
        check(cudaMemcpyAsync(ballast[0], ballast[1], BENCH_HEAD_START_BYTES,
                              cudaMemcpyDeviceToDevice, context.hStream),
              error);
    check(cudaEventRecord(first_event, context.hStream), error);
    for (int i = 0; i < runs && !fv_failed(error); i++)
        run_once(job.results[i], error);
    check(cudaEventRecord(last_event, context.hStream), error);
    check(cudaDeviceSynchronize(), error);

    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, first_event, last_event), error);
    return milliseconds * 1e-3;
}

/* The buffer is cleared first, since it may still hold what an earlier routine computed. */
static FvImage result(FvError *error)
{
    size_t bytes = fv_image_bytes(job.dst_shape);
    if (!job.results[0])
        job.results[0] = allocate(bytes, NULL, error);
    check(cudaMemsetAsync(job.results[0], 0, bytes, context.hStream), error);
    run_once(job.results[0], error);
    check(cudaDeviceSynchronize(), error);
    void *host = malloc(bytes);
    check(cudaMemcpy(host, job.results[0], bytes, cudaMemcpyDeviceToHost), error);
    return fv_interleaved(job.dst_shape, host);
}

static void end(void)
{
    for (int i = 0; i < job.block_count; i++)
        cudaFree(job.blocks[i]);
    memset(&job, 0, sizeof job);
}

static bool open_device(FvError *error)
{
    struct cudaDeviceProp card;
    if (!check(cudaGetDeviceProperties(&card, 0), error))
        return false;
    context = (NppStreamContext){
        .nMultiProcessorCount = card.multiProcessorCount,
        .nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor,
        .nMaxThreadsPerBlock = card.maxThreadsPerBlock,
        .nSharedMemPerBlock = card.sharedMemPerBlock,
        .nCudaDevAttrComputeCapabilityMajor = card.major,
        .nCudaDevAttrComputeCapabilityMinor = card.minor,
        .nStreamFlags = cudaStreamDefault,
    };
    return check(cudaStreamCreate(&context.hStream), error) &&
           check(cudaEventCreate(&first_event), error) &&
           check(cudaEventCreate(&last_event), error) &&
           check(cudaMalloc(&ballast[0], BENCH_HEAD_START_BYTES), error) &&
           check(cudaMalloc(&ballast[1], BENCH_HEAD_START_BYTES), error);
}

int main(void)
{
    FvError error = {0};
    if (!open_device(&error)) {
        printf("failed %s\n", error.detail);
        return 1;
    }
    const NppLibraryVersion *version = nppGetLibVersion();
    char description[64];
    snprintf(description, sizeof description, "%d.%d.%d", version->major, version->minor,
             version->build);
    bench_serve(&(BenchTimer){begin, time_batch, result, end}, description);
    return 0;
}
