/* A back end's interface for memory and streams, and a device, which is an opened back end: one
 * GPU's context, or the CPU's thread pool. Any thread may use a device. */
#pragma once

#include "core/error.h"
#include "core/pool.h"

FV_BEGIN_C

typedef struct FvBackend FvBackend;
typedef struct FvStream FvStream;

typedef struct {
    const FvBackend *backend;
    FvPool *host_pool;      /* pinned where that makes copies faster */
    bool borrows_pool;      /* from the device that it was opened beside */
    double work_per_second; /* of all its processors: turns FvCost.work into rough seconds */
    size_t job_memory;      /* the most of its memory that a job is admitted with, or 0 for any */
} FvDevice;

/* When the JIT compiles a map into a kernel of its own. Results do not depend on it. */
typedef enum { FV_COMPILE_WHEN_HOT, FV_COMPILE_ALWAYS, FV_COMPILE_NEVER } FvCompiling;

typedef struct {
    int threads;         /* for the CPU back end; 0 is one for each core */
    int gpu;             /* which GPU */
    size_t memory_limit; /* of the GPU's memory; 0 is most of what is free */
    FvCompiling compiling;
} FvDeviceOptions;

typedef struct {
    char name[128];
    char architecture[32]; /* "sm_90", "x86-64-v3" */
    int processors;        /* multiprocessors, or threads */
    /* The GPU's own memory; all zero on the CPU. `reserved` is what the pool holds. */
    size_t memory_total, memory_limit, memory_reserved, memory_used;
    int version_count;
    struct {
        char name[16], value[32];
    } versions[8];
    uint64_t fft_plans; /* made since the start */
    uint64_t compiled_maps, uncompilable_maps;
    int gpu_count; /* that the machine has for this back end */
} FvDeviceInfo;

enum { FV_MAX_BRANCHES = 256 };
typedef void FvBranchTask(void *context, int index, FvStream *branch);

/* What a back end provides. Any thread may call what takes a device. What takes a stream only
 * queues work, in order, and is for the one thread that holds that stream. */
struct FvBackend {
    uint32_t abi; /* FV_BACKEND_ABI */
    const char *name;
    bool uses_host_memory;  /* then all of host_ are NULL */
    double work_per_second; /* multiply-adds of one processor, roughly; paces the checkpoints */

    /* Returns a back end's own struct that begins with FvDevice, with its `backend` set. */
    FvDevice *(*open)(const FvDeviceOptions *options, FvError *error);
    void (*close)(FvDevice *device);
    void (*describe)(FvDevice *device, FvDeviceInfo *info);
    /* Does what first uses would otherwise wait for. May be NULL. */
    void (*warm_up)(FvDevice *device);

    /* Host memory that the device copies fast. Slow to get, so core/pool.h hands it out. */
    void *(*host_alloc)(FvDevice *device, size_t size);
    void (*host_free)(FvDevice *device, void *memory);
    /* Makes the caller's own pages such memory. If it cannot, copies of them are only slower. */
    bool (*host_register)(FvDevice *device, void *memory, size_t size);
    void (*host_unregister)(FvDevice *device, void *memory);

    /* Likewise a struct that begins with FvStream. An urgent stream's work overtakes others'. */
    FvStream *(*stream_open)(FvDevice *device, bool urgent, FvError *error);
    void (*stream_close)(FvStream *s);
    void *(*alloc)(FvStream *s, size_t size);
    void (*free)(FvStream *s, void *memory);
    /* Host memory from the pool must stay until `wait`; any other is done with on return. */
    void (*upload)(FvStream *s, void *dst, const void *host, size_t size);
    void (*download)(FvStream *s, void *host, const void *src, size_t size);

    /* Calls `task` for each index, each with a stream of its own, in whatever way gets many small
     * jobs done soonest. `bytes` is the memory that each expects to hold at once. A task ends with
     * a wait, keeps none of its stream's memory, and holds no lock while it uses that stream. */
    void (*branch)(FvStream *s, int count, const size_t *bytes, FvBranchTask *task, void *context);

    /* A back end that works within each call leaves the next four NULL. */
    void (*wait)(FvStream *s); /* for all queued work, also after a failure */
    void (*pace)(FvStream *s); /* waits for what was queued before the previous call of it */
    void (*mark)(FvStream *s, int slot); /* notes the time at which the work gets here */
    double (*seconds_between)(FvStream *s, int first_slot, int last_slot); /* after `wait` */

    const struct FvPrimitives *run; /* see backend/backend.h */
    const struct FvPngStages *png; /* see backend/codec/png_stages.h; NULL leaves PNG to the host */
    const struct FvJpegStages *jpeg;          /* likewise: backend/codec/jpeg_stages.h */
    const struct FvTiffStages *tiff;          /* likewise: backend/codec/tiff_stages.h */
    const struct FvVideoEngines *video;       /* see backend/codec/video_engines.h, or NULL */
    const struct FvGraphStages *graph;        /* see graph/stages.h */
    const struct FvWebpStages *webp;          /* see backend/codec/webp_stages.h, or NULL */
    const struct FvVolumePrimitives *volumes; /* see backend/volumes/primitives.h */
};

FV_END_C
