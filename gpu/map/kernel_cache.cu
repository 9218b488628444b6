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
/* Four 4k pictures: a step that is asked for only once is not worth a compiler's time. */
constexpr size_t HOT_PIXELS = 32 << 20;
constexpr size_t MOST_KERNELS = 1024, MOST_CANDIDATES = 1024;

template <typename Value> using ByRecipe = std::map<std::string, Value, std::less<>>;

struct MapShelf {
    const GpuDevice *device;
    FvCompiling policy;

    std::mutex lock;             /* over the rest */
    ByRecipe<size_t> candidates; /* pixels so far */
    ByRecipe<MapKernel> kernels; /* NULL while it waits, and for good if it has failed */
    std::deque<std::string> waiting;
    uint64_t compiled, failed;

    std::condition_variable changed;
    pthread_t compiler;
    bool has_compiler, is_closing;
};

static MapKernel compile(MapShelf *shelf, std::unique_lock<std::mutex> &held, std::string_view key)
{
    Recipe recipe;
    memcpy(&recipe, key.data(), key.size());
    held.unlock();
    char *source = write_source(recipe);
    MapKernel kernel = source ? compile_map(shelf->device, source) : nullptr;
    free(source);
    held.lock();
    shelf->kernels.find(key)->second = kernel;
    (kernel ? shelf->compiled : shelf->failed)++;
    return kernel;
}

static void *compile_waiting(void *argument)
{
    auto *shelf = (MapShelf *)argument;
    pthread_setname_np(pthread_self(), "fovea-compiler");
    std::unique_lock<std::mutex> held(shelf->lock);
    while (!shelf->is_closing) {
        if (shelf->waiting.empty()) {
            shelf->changed.wait(held);
            continue;
        }
        std::string key = std::move(shelf->waiting.front());
        shelf->waiting.pop_front();
        compile(shelf, held, key);
    }
    return nullptr;
}

MapShelf *shelf_create(const GpuDevice *device, FvCompiling policy)
{
    auto *shelf = new (std::nothrow) MapShelf{};
    if (!shelf)
        return nullptr;
    shelf->device = device;
    shelf->policy = policy == FV_COMPILE_NEVER || !compiler_version() ? FV_COMPILE_NEVER : policy;
    if (shelf->policy == FV_COMPILE_WHEN_HOT)
        shelf->has_compiler = !pthread_create(&shelf->compiler, nullptr, compile_waiting, shelf);
    return shelf;
}

void shelf_destroy(MapShelf *shelf)
{
    if (shelf && shelf->has_compiler) {
        shelf->lock.lock();
        shelf->is_closing = true;
        shelf->lock.unlock();
        shelf->changed.notify_one();
        pthread_join(shelf->compiler, nullptr);
    }
    delete shelf;
}

bool shelf_considers(const MapShelf *shelf, size_t pixels)
{
    bool has_index = pixels <= UINT32_MAX;
    return has_index &&
           (shelf->policy == FV_COMPILE_ALWAYS || (shelf->has_compiler && pixels >= LEAST_PIXELS));
}

static bool has_become_hot(MapShelf *shelf, std::string_view key, size_t pixels)
{
    if (shelf->candidates.size() == MOST_CANDIDATES)
        shelf->candidates.clear();
    auto candidate = shelf->candidates.try_emplace(std::string(key)).first;
    candidate->second += pixels;
    if (candidate->second < HOT_PIXELS)
        return false;
    shelf->candidates.erase(candidate);
    return true;
}

MapKernel shelf_find(MapShelf *shelf, const Recipe &recipe, size_t pixels)
{
    std::string_view key((const char *)&recipe, recipe_size(recipe));
    std::unique_lock<std::mutex> held(shelf->lock);
    auto known = shelf->kernels.find(key);
    if (known != shelf->kernels.end())
        return known->second;
    bool is_urgent = shelf->policy == FV_COMPILE_ALWAYS;
    if (shelf->kernels.size() == MOST_KERNELS || !(is_urgent || has_become_hot(shelf, key, pixels)))
        return nullptr;

    shelf->kernels.emplace(key, nullptr);
    if (is_urgent)
        return compile(shelf, held, key);
    shelf->waiting.emplace_back(key);
    shelf->changed.notify_one();
    return nullptr;
}

int shelf_compiler_version(const MapShelf *shelf)
{
    return shelf->policy == FV_COMPILE_NEVER ? 0 : compiler_version();
}

void shelf_describe(MapShelf *shelf, FvDeviceInfo *info)
{
    std::lock_guard<std::mutex> held(shelf->lock);
    info->compiled_maps = shelf->compiled;
    info->uncompilable_maps = shelf->failed;
}
