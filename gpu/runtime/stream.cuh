/* A CUDA stream, with the memory and the events that are ordered on it. It belongs to one thread at
 * a time. Every failure goes to the present job's error. */
#pragma once

#include "gpu/runtime/device.cuh"

struct Grid {
    dim3 blocks, threads;
    size_t shared_bytes = 0;   /* of dynamic shared memory */
    bool starts_early = false; /* the kernel must then wait: see launch_early */
};

struct GpuStream {
    FvStream base;
    cudaStream_t handle;
    struct Branch *branch;     /* NULL unless it is one; then it has no events of its own */
    struct Branches *branches; /* made at their first use */
    bool is_drained;           /* nothing was queued since its last wait */
    cudaEvent_t drained;
    cudaEvent_t paces[2];
    int newest_pace;
    cudaEvent_t marks[FV_MAX_MARKS]; /* made at their first use */
};

/* The stream to hand to CUDA, whose GPU is now current on this thread. A branch may pause here. */
cudaStream_t gpu_handle(FvStream *s);

static inline const cudaDeviceProp &gpu_properties(FvStream *s)
{
    return gpu_device(s->device)->properties;
}

static inline bool gpu_check(FvStream *s, cudaError_t result, const char *doing)
{
    return gpu_check(s->error, result, doing);
}

/* Device memory for the work that is queued while it is in scope. If there is none, the job has
 * failed and nothing more is launched, so the caller need not look. */
template <typename T> class Scratch
{
  public:
    Scratch(FvStream *s, size_t count) : stream(s), data((T *)fv_stream_alloc(s, count * sizeof(T)))
    {
    }
    ~Scratch()
    {
        fv_stream_free(stream, data);
    }
    Scratch(const Scratch &) = delete;
    Scratch &operator=(const Scratch &) = delete;

    T *get() const
    {
        return data;
    }

  private:
    FvStream *stream;
    T *data;
};

void gpu_clear(FvStream *s, void *memory, size_t size);
void gpu_copy(FvStream *s, void *dst, const void *src, size_t size);

/* As core/device.h describes them. */
FvStream *gpu_stream_open(FvDevice *device, bool urgent, FvError *error);
void gpu_stream_close(FvStream *s);
void *gpu_alloc(FvStream *s, size_t size);
void gpu_free(FvStream *s, void *memory);
void gpu_upload(FvStream *s, void *dst, const void *host, size_t size);
void gpu_download(FvStream *s, void *host, const void *src, size_t size);
void gpu_wait(FvStream *s);
void gpu_pace(FvStream *s);
void gpu_mark(FvStream *s, int slot);
double gpu_seconds_between(FvStream *s, int first_slot, int last_slot);

/* Waits for the stream, and reads one value from the GPU. 0 once the job has failed. */
template <typename T> static T gpu_fetch(FvStream *s, const T *on_gpu)
{
    T value = 0;
    gpu_download(s, &value, on_gpu, sizeof value);
    gpu_wait(s);
    return fv_failed(s->error) ? 0 : value;
}
