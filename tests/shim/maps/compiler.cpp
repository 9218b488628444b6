/* Stands in for NVRTC: the host's compiler builds a map's source against this module. */
#include "gpu/map/jit.cuh"

#include <dlfcn.h>
#include <spawn.h>
#include <stdio.h>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int compiler_version()
{
    return 100 * __GNUC__ + __GNUC_MINOR__;
}

static std::string path_of(int file)
{
    return "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file);
}

static bool build(int source, int library)
{
    Dl_info module;
    dladdr((void *)compile_map, &module);
    std::string from = path_of(source), to = path_of(library);
    const char *words[] = {SHIM_COMPILER,
                           "-std=c++17",
                           "-w",
                           "-shared",
                           "-fPIC",
                           "-fno-gnu-unique",
                           "-fsanitize=alignment,bounds",
                           "-fsanitize-undefined-trap-on-error",
                           "-I",
                           SHIM_ROOT,
                           "-I",
                           SHIM_INCLUDE,
                           "-include",
                           "cuda_runtime.h",
                           "-o",
                           to.c_str(),
                           module.dli_fname,
                           "-x",
                           "c++",
                           from.c_str(),
                           nullptr};
    pid_t child;
    int status = 1;
    if (posix_spawn(&child, words[0], nullptr, nullptr, (char **)words, environ) == 0)
        waitpid(child, &status, 0);
    return status == 0;
}

/* The library's file stays open, so that no later one gets its name. */
MapKernel compile_map(const GpuDevice * /*device*/, const char *source)
{
    int text = memfd_create("map.cpp", MFD_CLOEXEC), library = memfd_create("map.so", MFD_CLOEXEC);
    bool built = dprintf(text, "%s", source) > 0 && build(text, library);
    close(text);
    void *loaded = built ? dlopen(path_of(library).c_str(), RTLD_NOW) : nullptr;
    return loaded ? (MapKernel)dlsym(loaded, "map") : nullptr;
}
