/* Checks a launch against the device's limits, and runs its blocks in order. */
#include "tests/shim/device.h"

#include <map>
#include <memory>
#include <mutex>

namespace shim
{

const void *running_kernel;

namespace
{

std::mutex lock;
std::map<std::pair<int, const void *>, size_t> shared_limits; /* by GPU and kernel */

size_t shared_limit(const void *kernel)
{
    std::lock_guard guard(lock);
    auto found = shared_limits.find({current_gpu(), kernel});
    return found == shared_limits.end() ? DEFAULT_SHARED_BYTES : found->second;
}

bool is_within(dim3 size, dim3 limit)
{
    return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

/* Every other block runs its threads backwards, since one order hides half of all races. */
void run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread)
{
    static const bool start_backwards = getenv("FOVEA_SHIM_BACKWARDS");
    bool backwards = start_backwards;
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    for (unsigned z = 0; z < gridDim.z; z++)
        for (unsigned y = 0; y < gridDim.y; y++)
            for (unsigned x = 0; x < gridDim.x; x++, backwards = !backwards) {
                blockIdx = {x, y, z};
                prepare_shared_memory(config.dynamicSmemBytes);
                run_block(thread, backwards);
                check_shared_memory(config.dynamicSmemBytes);
            }
}

} // namespace

cudaError_t set_attribute(const void *kernel, cudaFuncAttribute attribute, int value)
{
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        return cudaSuccess;
    if ((size_t)value > model().shared_bytes)
        return refuse(cudaErrorInvalidValue, "no block can have that much shared memory");
    std::lock_guard guard(lock);
    shared_limits[{current_gpu(), kernel}] = value;
    return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, void *call,
                   void (*run)(void *call), void (*destroy)(void *call))
{
    std::shared_ptr<void> owner(call, destroy);
    dim3 block = config.blockDim;
    if (cudaError_t error = planted_error())
        return remember(error);
    if (!is_on_current_gpu(config.stream))
        return refuse(cudaErrorInvalidResourceHandle, "a kernel's stream is another GPU's");
    if (!is_within(config.gridDim, {INT32_MAX, 65535, 65535}))
        return refuse(cudaErrorInvalidConfiguration, "a grid is empty, or over 65535 along y or z");
    if (!is_within(block, {1024, 1024, 64}) || block.x * block.y * block.z > MAX_BLOCK_THREADS)
        return refuse(cudaErrorInvalidConfiguration, "a block is empty, or has too many threads");
    if (config.dynamicSmemBytes > shared_limit(kernel))
        return refuse(cudaErrorInvalidValue,
                      "a kernel asks for more shared memory than it opted for");
    enqueue([config, kernel, run, owner] {
        running_kernel = kernel;
        run_grid(config, [run, call = owner.get()] { run(call); });
        running_kernel = nullptr;
    });
    return cudaSuccess;
}

} // namespace shim
