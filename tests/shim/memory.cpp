/* Device memory, pinned memory, and copies. Each allocation comes from malloc, so ASan guards it;
 * without ASan, poisoned margins catch the writes. */
#include "tests/shim/device.h"

#include <map>
#include <mutex>
#include <vector>
#include <wchar.h>

struct CUmemPoolHandle_st {
    size_t limit, used, most_used;
    int gpu;
};

namespace
{

#ifdef __SANITIZE_ADDRESS__
constexpr size_t MARGIN = 0;
#else
constexpr size_t MARGIN = 256;
#endif

struct Allocation {
    size_t size;
    cudaMemPool_t pool; /* none for pinned memory */
};

std::mutex lock;
std::map<const char *, Allocation> allocations;
CUmemPoolHandle_st default_pool;
size_t device_bytes;

enum class Kind { PAGEABLE, PINNED, DEVICE, OTHER_GPU, OVERRUN };

Kind kind_of(const void *memory, size_t size)
{
    std::lock_guard guard(lock);
    const char *start = (const char *)memory;
    auto after = allocations.upper_bound(start);
    if (after == allocations.begin())
        return Kind::PAGEABLE;
    const auto &[base, allocation] = *std::prev(after);
    if (start >= base + allocation.size)
        return Kind::PAGEABLE;
    if (start + size > base + allocation.size)
        return Kind::OVERRUN;
    if (!allocation.pool)
        return Kind::PINNED;
    return allocation.pool->gpu == shim::current_gpu() ? Kind::DEVICE : Kind::OTHER_GPU;
}

bool has_room(cudaMemPool_t pool, size_t size)
{
    return size <= shim::MEMORY_BYTES - device_bytes &&
           (!pool->limit || size <= pool->limit - pool->used);
}

cudaError_t allocate(void **memory, size_t size, cudaMemPool_t pool)
{
    std::lock_guard guard(lock);
    void *start = *memory = nullptr;
    if (!size)
        return cudaSuccess;
    if ((pool && !has_room(pool, size)) || posix_memalign(&start, 256, size + 2 * MARGIN))
        return shim::remember(cudaErrorMemoryAllocation);
    shim::poison(start, size + 2 * MARGIN);
    *memory = (char *)start + MARGIN;
    allocations[(char *)*memory] = {size, pool};
    if (pool) {
        device_bytes += size;
        pool->used += size;
        pool->most_used = max(pool->most_used, pool->used);
    }
    return cudaSuccess;
}

void check_and_free(char *start, size_t size)
{
    if (!shim::is_poison(start - MARGIN, MARGIN) || !shim::is_poison(start + size, MARGIN))
        shim::fault("something wrote outside an allocation of %zu bytes", size);
    shim::poison(start, size);
    free(start - MARGIN);
}

unsigned char poison_at(const unsigned char *address)
{
    return (unsigned char)(shim::POISON >> (uintptr_t)address % 4 * 8);
}

} // namespace

void shim::poison(void *start, size_t size)
{
    auto *at = (unsigned char *)start, *end = at + size;
    for (; at < end && (uintptr_t)at % 4; at++)
        *at = poison_at(at);
    size_t words = (end - at) / 4;
    wmemset((wchar_t *)at, (wchar_t)POISON, words);
    for (at += 4 * words; at < end; at++)
        *at = poison_at(at);
}

bool shim::is_poison(const void *start, size_t size)
{
    const auto *bytes = (const unsigned char *)start;
    for (size_t i = 0; i < min(size, 4); i++)
        if (bytes[i] != poison_at(bytes + i))
            return false;
    return size <= 4 || memcmp(bytes, bytes + 4, size - 4) == 0;
}

bool shim::is_device_memory(const void *start, size_t size)
{
    return kind_of(start, size) == Kind::DEVICE;
}

cudaError_t shim::allocate_device(void **memory, size_t size, cudaMemPool_t pool)
{
    return allocate(memory, size, pool ? pool : &default_pool);
}

cudaError_t shim::allocate_pinned(void **memory, size_t size)
{
    return allocate(memory, size, nullptr);
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t /*stream*/)
{
    if (!memory)
        return cudaSuccess;
    std::unique_lock guard(lock);
    auto entry = allocations.extract((char *)memory);
    if (!entry)
        return shim::refuse(cudaErrorInvalidValue, "freed memory that is not an allocation");
    Allocation allocation = entry.mapped();
    if (allocation.pool) {
        allocation.pool->used -= allocation.size;
        device_bytes -= allocation.size;
    }
    guard.unlock();
    shim::enqueue([=] { check_and_free((char *)memory, allocation.size); });
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory)
{
    cudaError_t error = cudaFreeAsync(memory, nullptr);
    shim::drain();
    return error;
}

cudaError_t cudaHostRegister(void *memory, size_t size, unsigned /*flags*/)
{
    if (kind_of(memory, size) != Kind::PAGEABLE)
        shim::fault("%zu bytes of host memory were registered twice", size);
    std::lock_guard guard(lock);
    allocations[(char *)memory] = {size, nullptr};
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *memory)
{
    std::lock_guard guard(lock);
    if (!allocations.erase((char *)memory))
        shim::fault("host memory was unregistered that was never registered");
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    std::lock_guard guard(lock);
    *total = shim::MEMORY_BYTES;
    *available = *total - device_bytes;
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties)
{
    *pool = new CUmemPoolHandle_st{properties->maxSize, 0, 0, properties->location.id};
    return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool)
{
    if (pool->used)
        shim::fault("%zu bytes of a pool were never freed", pool->used);
    delete pool;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int /*device*/)
{
    *pool = &default_pool;
    return cudaSuccess;
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value)
{
    std::lock_guard guard(lock);
    *(uint64_t *)value = attribute == cudaMemPoolAttrUsedMemCurrent ? pool->used : pool->most_used;
    return cudaSuccess;
}

/* As in the real runtime, pageable memory is done with on return, and pinned memory is not. */
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t size, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/)
{
    if (!size)
        return cudaSuccess;
    Kind to = kind_of(dst, size), from = kind_of(src, size);
    if (to == Kind::OVERRUN || from == Kind::OVERRUN)
        return shim::refuse(cudaErrorInvalidValue, "a copy runs past the end of an allocation");
    if (to == Kind::OTHER_GPU || from == Kind::OTHER_GPU)
        return shim::refuse(cudaErrorInvalidValue, "a copy touches another GPU's memory");
    if (kind != cudaMemcpyDefault && kind != 2 * (from == Kind::DEVICE) + (to == Kind::DEVICE))
        return shim::refuse(cudaErrorInvalidValue, "a copy's direction does not fit its pointers");
    if (from == Kind::PAGEABLE) {
        std::vector<char> staged((const char *)src, (const char *)src + size);
        shim::enqueue([=, bytes = std::move(staged)] { memcpy(dst, bytes.data(), size); });
    } else {
        shim::enqueue([=] { memcpy(dst, src, size); });
    }
    return to == Kind::PAGEABLE ? cudaDeviceSynchronize() : cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream)
{
    if (width > dst_pitch || width > src_pitch)
        return shim::refuse(cudaErrorInvalidValue, "a copy's rows are longer than their pitch");
    cudaError_t error = cudaSuccess;
    for (size_t y = 0; y < height && !error; y++)
        error = cudaMemcpyAsync((char *)dst + y * dst_pitch, (const char *)src + y * src_pitch,
                                width, kind, stream);
    return error;
}

cudaError_t cudaMemsetAsync(void *dst, int value, size_t size, cudaStream_t /*stream*/)
{
    if (!size)
        return cudaSuccess;
    if (!shim::is_device_memory(dst, size))
        return shim::refuse(cudaErrorInvalidValue, "a memset is not within device memory");
    shim::enqueue([=] { memset(dst, value, size); });
    return cudaSuccess;
}
