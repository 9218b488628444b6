/* What the shim's own files share. The device is one thread, which does the work of all streams in
 * the order in which it was queued. */
#pragma once

#include <cuda_runtime.h>
#include <functional>
#include <utility>

namespace shim
{

constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 227 << 10; /* of any model */
constexpr size_t MEMORY_BYTES = (size_t)4 << 30;
constexpr int MAX_BLOCK_THREADS = 1024;

/* The GPU that $FOVEA_SHIM_MODEL names. Its other limits are the same on all. */
struct Model {
    const char *name;
    int major, minor, threads_a_processor;
    size_t shared_bytes; /* the most that a block can opt for */
};
const Model &model();

/* What $FOVEA_SHIM_ERROR has every launch fail with, and whether it has ended the context. */
cudaError_t planted_error();
cudaError_t sticky_error();

/* For any host thread. Work is put off until somebody waits, so that a missing wait shows. */
void enqueue(std::function<void()> work);
void drain();

/* Explains a refusal on stderr, and keeps it for cudaGetLastError. */
cudaError_t refuse(cudaError_t error, const char *reason);
cudaError_t remember(cudaError_t error);

/* GPUs share the thread and the memory, but each refuses another's streams, events and plans. */
int current_gpu();
bool is_on_current_gpu(cudaStream_t stream);

/* Of the current GPU. */
bool is_device_memory(const void *start, size_t size);

/* Poison is NaN as a float or a double, and far out of range as an index. */
constexpr uint64_t POISON = 0x7ff4a5c37ff4a5c3;
void poison(void *start, size_t size);
bool is_poison(const void *start, size_t size);

/* For the device's thread. */
extern const void *running_kernel;
void run_block(const std::function<void()> &thread, bool backwards);
void prepare_shared_memory(size_t dynamic_bytes);
void check_shared_memory(size_t dynamic_bytes);

} // namespace shim
