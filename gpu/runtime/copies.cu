/* Copying and clearing. A small copy is a kernel, which is done before a copy engine has taken its
 * turn, and on a branch shares its launch. */
#include "gpu/runtime/shareable.cuh"

constexpr int THREADS = 256;
/* A larger one is worth a call of its own, and leaves the multiprocessors to other work. */
constexpr size_t LARGEST_SMALL_COPY = 192 * FV_KIB, LARGEST_BYTEWISE_COPY = FV_KIB;

static __host__ __device__ bool are_aligned(const void *dst, const void *src)
{
    return ((uintptr_t)dst | (uintptr_t)src) % sizeof(uint4) == 0;
}

/* Without `src`, it clears. What fills no aligned vector goes byte by byte. */
DEVICE void copy_vectors(uint8_t *dst, const uint8_t *src, size_t size)
{
    size_t at = thread_in_grid() * sizeof(uint4);
    size_t end = FV_MIN(at + sizeof(uint4), size);
    if (end == at + sizeof(uint4) && are_aligned(dst, src))
        *(uint4 *)(dst + at) = src ? *(const uint4 *)(src + at) : make_uint4(0, 0, 0, 0);
    else
        for (; at < end; at++)
            dst[at] = src ? src[at] : 0;
}

/* `host` is dst or src, or NULL. A kernel can reach it only if it is pinned. */
static bool copy_by_kernel(FvStream *s, void *dst, const void *src, size_t size, const void *host)
{
    bool pays = ((GpuStream *)s)->branch || size <= LARGEST_SMALL_COPY;
    if (!pays || size == 0 || (size > LARGEST_BYTEWISE_COPY && !are_aligned(dst, src)))
        return false;
    if (host && (size > LARGEST_SMALL_COPY || !fv_pool_holds(s->device->host_pool, host)))
        return false;
    launch_shareable<copy_vectors, THREADS>(s, grid_for(FV_DIV_UP(size, sizeof(uint4)), THREADS),
                                            (uint8_t *)dst, (const uint8_t *)src, size);
    return true;
}

void gpu_clear(FvStream *s, void *memory, size_t size)
{
    if (!fv_failed(s->error) && !copy_by_kernel(s, memory, nullptr, size, nullptr))
        gpu_check(s, cudaMemsetAsync(memory, 0, size, gpu_handle(s)), "clearing memory");
}

static void transfer(FvStream *s, void *dst, const void *src, size_t size, cudaMemcpyKind way,
                     const void *host)
{
    if (!fv_failed(s->error) && !copy_by_kernel(s, dst, src, size, host))
        gpu_check(s, cudaMemcpyAsync(dst, src, size, way, gpu_handle(s)), "copying");
}

void gpu_copy(FvStream *s, void *dst, const void *src, size_t size)
{
    transfer(s, dst, src, size, cudaMemcpyDeviceToDevice, nullptr);
}

void gpu_upload(FvStream *s, void *dst, const void *host, size_t size)
{
    transfer(s, dst, host, size, cudaMemcpyHostToDevice, host);
}

void gpu_download(FvStream *s, void *host, const void *src, size_t size)
{
    transfer(s, host, src, size, cudaMemcpyDeviceToHost, host);
}
