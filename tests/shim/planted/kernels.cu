/* Tests the shim itself: `check-shim CASE` runs a kernel that is sound, or has one planted bug, and
 * exits with 0 only if all its results are right. */
#include <cuda_runtime.h>

#include <stdio.h>
#include <thread>
#include <vector>

extern __shared__ unsigned char dynamic_shared[];

namespace
{

constexpr int THREADS = 96, BLOCKS = 2, COUNT = THREADS * BLOCKS;
constexpr unsigned ALL = 0xffffffff;

/* Each kernel has every thread report whether it saw what it should. */
__device__ void report(int *right, bool is_right)
{
    right[blockIdx.x * THREADS + threadIdx.x] = is_right;
}

template <bool with_barrier> __global__ void read_neighbor(int *right)
{
    __shared__ unsigned tile[THREADS];
    unsigned own = threadIdx.x, before = max(own, 1u) - 1;
    tile[own] = own;
    if (with_barrier)
        __syncthreads();
    report(right, tile[before] == before);
}

__global__ void votes(int *right)
{
    unsigned own = threadIdx.x;
    report(right, true);
    if (own >= 70)
        return;
    int count = __syncthreads_count(own % 2), any = __syncthreads_or(own == 3);
    int all = __syncthreads_and(own != 69);
    unsigned ballot = __ballot_sync(ALL, own % 2);
    report(right, count == 35 && any && !all && ballot == (own < 64 ? 0xaaaaaaaa : 0x2a));
}

__global__ void shuffles(int *right)
{
    int lane = threadIdx.x % 32, prefix = lane;
    for (int step = 1; step < 32; step *= 2) {
        int below = __shfl_up_sync(ALL, prefix, step);
        prefix += lane >= step ? below : 0;
    }
    unsigned half = lane % 2 ? 0xaaaaaaaa : 0x55555555;
    report(right, prefix == lane * (lane + 1) / 2 && __shfl_xor_sync(ALL, lane, 5) == (lane ^ 5) &&
                      __shfl_sync(ALL, lane + 0.5, 1, 8) == (lane & 24) + 1.5 &&
                      __shfl_down_sync(ALL, lane, 3, 16) == (lane % 16 < 13 ? lane + 3 : lane) &&
                      __match_any_sync(ALL, lane % 2) == half &&
                      __reduce_add_sync(half, lane) == (lane % 2 ? 256 : 240));
}

__global__ void atomics(int *right)
{
    __shared__ int sum, retries;
    sum = retries = 0;
    __syncthreads();
    for (int seen = sum; atomicCAS(&sum, seen, seen + 2) != seen; seen = sum)
        atomicAdd(&retries, 1);
    __syncthreads();
    report(right, sum == 2 * THREADS && retries > 0);
}

__global__ void intrinsics(int *right)
{
    report(right, __byte_perm(0x33221100, 0x77665544, 0x4073) == 0x44007733 &&
                      __funnelshift_l(0xf0000000, 1, 36) == 0x1f && __clz(0) == 32 &&
                      __funnelshift_r(0x10, 0xa, 4) == 0xa0000001 && __brev(6) == 0x60000000 &&
                      __vaddus4(0xff018002, 0x01018003) == 0xff02ff05 &&
                      __vsub2(0x00010005, 0x00020001) == 0xffff0004 &&
                      __vmins4(0x80017f00, 0x01ff0000) == 0x80ff0000 &&
                      __vcmpgtu4(0x02010100, 0x01010002) == 0xff00ff00 &&
                      __vsadu4(0x0a000500, 0x00030500) == 13 &&
                      __dp4a(0x01ff0203, 0x01020304, 5) == 22 && __float2int_rn(2.5f) == 2 &&
                      __float2uint_rz(-1) == 0 && __float2int_rd(1e20f) == INT32_MAX);
}

__global__ void stale_shared(int *right)
{
    __shared__ int flag;
    if (blockIdx.x == 0)
        flag = 1;
    report(right, flag == 1);
}

__global__ void unwritten_global(int *right)
{
    report(right, right[blockIdx.x * THREADS + threadIdx.x] == 0);
}

__global__ void divergent_barrier(int *right)
{
    if (threadIdx.x % 2) {
        report(right, true);
        __syncthreads();
    } else {
        __syncthreads();
        report(right, true);
    }
}

__global__ void missing_lane(int *right)
{
    if (threadIdx.x)
        __syncwarp();
    __syncthreads();
    report(right, true);
}

__global__ void misaligned_vector(int *right)
{
    ((int4 *)right)[1] = *(int4 *)(right + threadIdx.x % 2);
    report(right, true);
}

__global__ void static_overrun(int *right)
{
    __shared__ int tile[THREADS - 1];
    tile[threadIdx.x] = 1;
    report(right, tile[threadIdx.x]);
}

__global__ void fill_dynamic(int *right)
{
    int *tile = (int *)dynamic_shared;
    tile[threadIdx.x] = 1;
    report(right, tile[threadIdx.x]);
}

__global__ void global_overrun(int *right)
{
    report(right, true);
    right[COUNT] = 1;
}

struct Case {
    const char *name;
    void (*kernel)(int *);
    size_t shared_bytes = 0;
    unsigned grid_height = 1;
    bool waits = true;
};

const Case cases[] = {
    {"barrier", read_neighbor<true>},
    {"votes", votes},
    {"shuffles", shuffles},
    {"atomics", atomics},
    {"intrinsics", intrinsics},
    {"dynamic-shared", fill_dynamic, THREADS * sizeof(int)},
    {"missing-barrier", read_neighbor<false>},
    {"stale-shared", stale_shared},
    {"unwritten-global", unwritten_global},
    {"divergent-barrier", divergent_barrier},
    {"missing-lane", missing_lane},
    {"misaligned-vector", misaligned_vector},
    {"static-overrun", static_overrun},
    {"dynamic-overrun", fill_dynamic, THREADS * sizeof(int) - 1},
    {"global-overrun", global_overrun},
    {"no-opt-in", fill_dynamic, 49 << 10},
    {"70-kib", fill_dynamic, 70 << 10},
    {"100-kib", fill_dynamic, 100 << 10},
    {"tall-grid", votes, 0, 65536},
    {"missing-wait", votes, 0, 1, false},
};

void run(const Case &chosen)
{
    int *right, *copy, wrong = 0;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(BLOCKS, chosen.grid_height);
    config.blockDim = THREADS;
    config.dynamicSmemBytes = chosen.shared_bytes;
    if (chosen.shared_bytes > 64 << 10)
        cudaFuncSetAttribute(chosen.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             (int)chosen.shared_bytes);
    if (cudaMalloc(&right, COUNT * sizeof(int)) || cudaHostAlloc(&copy, COUNT * sizeof(int), 0) ||
        cudaLaunchKernelEx(&config, chosen.kernel, right))
        _Exit(1);
    cudaMemcpyAsync(copy, right, COUNT * sizeof(int), cudaMemcpyDeviceToHost);
    if (chosen.waits)
        cudaStreamSynchronize(nullptr);
    for (int i = 0; i < COUNT; i++)
        wrong += copy[i] != 1;
    cudaFree(right);
    cudaFreeHost(copy);
    if (wrong) {
        fprintf(stderr, "%d wrong results\n", wrong);
        _Exit(1);
    }
}

} // namespace

/* Each case that is named runs on a host thread of its own. */
int main(int argc, char **argv)
{
    std::vector<std::thread> threads;
    for (int i = 1; i < argc; i++)
        for (const Case &each : cases)
            if (strcmp(argv[i], each.name) == 0)
                threads.emplace_back(run, each);
    for (std::thread &thread : threads)
        thread.join();
    return argc > 1 && (int)threads.size() == argc - 1 ? 0 : 2;
}
