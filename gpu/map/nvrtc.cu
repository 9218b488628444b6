#include "gpu/map/jit.cuh"
#include "gpu/runtime/library.cuh"

#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#define FUNCTIONS(X) \
    X(Version) X(CreateProgram) X(DestroyProgram) X(CompileProgram) X(GetCUBINSize) X(GetCUBIN)

/* Constant once compiler_version has returned. */
static struct {
#define MEMBER(name) decltype(&nvrtc##name) name;
    FUNCTIONS(MEMBER)
#undef MEMBER
} nvrtc;

/* NVRTC has no C library, so the last two stand in for what core/sample.h includes. */
static const char *const header_names[] = {"gpu/map/kernel.cuh", "gpu/map/arguments.cuh",
                                           "core/sample.h", "core/base.h", "math.h"};
static const char *const headers[] = {
#include <map_headers.inc>
    "using uint8_t = unsigned char; using uint16_t = unsigned short; using int32_t = int;",
    "",
};

static int load_compiler()
{
    int major = 0, minor = 0;
#define SYMBOL(name) {"nvrtc" #name, &nvrtc.name},
    if (load_library("nvrtc", CUDART_VERSION / 1000, {FUNCTIONS(SYMBOL)}))
        nvrtc.Version(&major, &minor);
    return 100 * major + minor;
}

int compiler_version()
{
    static const int version = load_compiler();
    return version;
}

/* Machine code from malloc, or NULL. */
static char *translate(const cudaDeviceProp &gpu, const char *source)
{
    char architecture[32];
    snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", gpu.major, gpu.minor);
    const char *const options[] = {architecture, "-std=c++17", "-minimal", "-w"};

    nvrtcProgram program = nullptr;
    if (nvrtc.CreateProgram(&program, source, "map.cu", FV_COUNT(headers), headers, header_names))
        return nullptr;
    size_t size = 0;
    char *code = nullptr;
    if (!nvrtc.CompileProgram(program, FV_COUNT(options), options) &&
        !nvrtc.GetCUBINSize(program, &size) && (code = (char *)malloc(size)))
        nvrtc.GetCUBIN(program, code);
    nvrtc.DestroyProgram(&program);
    return code;
}

MapKernel compile_map(const GpuDevice *device, const char *source)
{
    char *code = compiler_version() ? translate(device->properties, source) : nullptr;
    if (!code)
        return nullptr;
    gpu_use(device);
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    cudaFuncAttributes attributes; /* asking for them loads the kernel now, not in a request */
    bool failed = cudaLibraryLoadData(&library, code, nullptr, nullptr, 0, nullptr, nullptr, 0) ||
                  cudaLibraryGetKernel(&kernel, library, "map") ||
                  cudaFuncGetAttributes(&attributes, (const void *)kernel);
    cudaGetLastError();
    free(code);
    return failed ? nullptr : (MapKernel)kernel;
}
