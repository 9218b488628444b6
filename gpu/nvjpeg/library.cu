#include "gpu/nvjpeg/library.cuh"

#include <dlfcn.h>
#include <stdio.h>

Nvjpeg nvjpeg;

static bool find_functions()
{
    char name[32];
    snprintf(name, sizeof name, "libnvjpeg.so.%d", NVJPEG_VER_MAJOR);
    void *library = dlopen(name, RTLD_NOW);
    if (!library)
        return false;
    bool found = true;
#define FIND(function)                                                               \
    nvjpeg.function = (decltype(nvjpeg.function))dlsym(library, "nvjpeg" #function); \
    found = found && nvjpeg.function;
    NVJPEG_FUNCTIONS(FIND)
#undef FIND
    return found;
}

bool nvjpeg_load()
{
    static const bool loaded = find_functions();
    return loaded;
}

bool nvjpeg_finish(FvStream *s, nvjpegStatus_t status)
{
    if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE)
        gpu_check(s, cudaErrorMemoryAllocation, "working on a JPEG file");
    gpu_wait(s);
    return status == NVJPEG_STATUS_SUCCESS && !fv_failed(s->error);
}
