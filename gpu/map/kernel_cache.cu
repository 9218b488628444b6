#include "gpu/map/kernel_cache.cuh"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <pthread.h>
#include <string.h>
#include <string>
#include <string_view>

/* Under this size, a map takes no longer than its launch. */
constexpr size_t LEAST_PIXELS = 128 << 10;
/* Four 4k images: a step that is asked for only once is not worth a compiler's time. */
constexpr size_t HOT_PIXELS = 32 << 20;
constexpr size_t MOST_KERNELS = 1024, MOST_CANDIDATES = 1024;

template <typename Value> using BySignature = std::map<std::string, Value, std::less<>>;

struct KernelCache {
    const GpuDevice *device;
    FvCompiling policy;

    std::mutex lock;                /* over the rest */
    BySignature<size_t> candidates; /* pixels so far */
    BySignature<MapKernel> kernels; /* NULL while it waits, and for good if it has failed */
    std::deque<std::string> waiting;
    uint64_t compiled, failed;

    std::condition_variable changed;
    pthread_t compiler;
    bool has_compiler, is_closing;
};

static MapKernel compile(KernelCache *cache, std::unique_lock<std::mutex> &held,
                         std::string_view key)
{
    Signature signature;
    memcpy(&signature, key.data(), key.size());
    held.unlock();
    char *source = write_source(signature);
    MapKernel kernel = source ? compile_map(cache->device, source) : nullptr;
    free(source);
    held.lock();
    cache->kernels.find(key)->second = kernel;
    (kernel ? cache->compiled : cache->failed)++;
    return kernel;
}

static void *compile_waiting(void *argument)
{
    auto *cache = (KernelCache *)argument;
    pthread_setname_np(pthread_self(), "fovea-compiler");
    std::unique_lock<std::mutex> held(cache->lock);
    while (!cache->is_closing) {
        if (cache->waiting.empty()) {
            cache->changed.wait(held);
            continue;
        }
        std::string key = std::move(cache->waiting.front());
        cache->waiting.pop_front();
        compile(cache, held, key);
    }
    return nullptr;
}

KernelCache *kernel_cache_create(const GpuDevice *device, FvCompiling policy)
{
    auto *cache = new (std::nothrow) KernelCache{};
    if (!cache)
        return nullptr;
    cache->device = device;
    cache->policy = policy == FV_COMPILE_NEVER || !compiler_version() ? FV_COMPILE_NEVER : policy;
    if (cache->policy == FV_COMPILE_WHEN_HOT)
        cache->has_compiler = !pthread_create(&cache->compiler, nullptr, compile_waiting, cache);
    return cache;
}

void kernel_cache_destroy(KernelCache *cache)
{
    if (cache && cache->has_compiler) {
        cache->lock.lock();
        cache->is_closing = true;
        cache->lock.unlock();
        cache->changed.notify_one();
        pthread_join(cache->compiler, nullptr);
    }
    delete cache;
}

bool kernel_cache_considers(const KernelCache *cache, size_t pixels)
{
    bool has_index = pixels <= UINT32_MAX;
    return has_index &&
           (cache->policy == FV_COMPILE_ALWAYS || (cache->has_compiler && pixels >= LEAST_PIXELS));
}

static bool has_become_hot(KernelCache *cache, std::string_view key, size_t pixels)
{
    if (cache->candidates.size() == MOST_CANDIDATES)
        cache->candidates.clear();
    auto candidate = cache->candidates.try_emplace(std::string(key)).first;
    candidate->second += pixels;
    if (candidate->second < HOT_PIXELS)
        return false;
    cache->candidates.erase(candidate);
    return true;
}

MapKernel kernel_cache_find(KernelCache *cache, const Signature &signature, size_t pixels)
{
    std::string_view key((const char *)&signature, signature_size(signature));
    std::unique_lock<std::mutex> held(cache->lock);
    auto known = cache->kernels.find(key);
    if (known != cache->kernels.end())
        return known->second;
    bool is_urgent = cache->policy == FV_COMPILE_ALWAYS;
    if (cache->kernels.size() == MOST_KERNELS || !(is_urgent || has_become_hot(cache, key, pixels)))
        return nullptr;

    cache->kernels.emplace(key, nullptr);
    if (is_urgent)
        return compile(cache, held, key);
    cache->waiting.emplace_back(key);
    cache->changed.notify_one();
    return nullptr;
}

int kernel_cache_compiler_version(const KernelCache *cache)
{
    return cache->policy == FV_COMPILE_NEVER ? 0 : compiler_version();
}

void kernel_cache_describe(KernelCache *cache, FvDeviceInfo *info)
{
    std::lock_guard<std::mutex> held(cache->lock);
    info->compiled_maps = cache->compiled;
    info->uncompilable_maps = cache->failed;
}
