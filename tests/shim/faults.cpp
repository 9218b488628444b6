/* How the shim reports: refusals that the real runtime would also make, and faults, which abort. */
#include "tests/shim/device.h"

#include <atomic>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

static thread_local cudaError_t last_error;

cudaError_t shim::remember(cudaError_t error)
{
    return last_error = error;
}

cudaError_t shim::refuse(cudaError_t error, const char *reason)
{
    fprintf(stderr, "shim: %s\n", reason);
    return remember(error);
}

static std::atomic<cudaError_t> ended_by;

/* A number, and then ",sticky" for an error that ends the context. */
cudaError_t shim::planted_error()
{
    static const char *const text = getenv("FOVEA_SHIM_ERROR");
    if (!text)
        return cudaSuccess;
    char *rest;
    auto error = (cudaError_t)strtol(text, &rest, 10);
    if (*rest)
        ended_by = error;
    return error;
}

cudaError_t shim::sticky_error()
{
    return ended_by;
}

cudaError_t cudaGetLastError()
{
    return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError()
{
    return last_error;
}

const char *cudaGetErrorName(cudaError_t error)
{
#define NAME(name, number, text) \
    if (error == (name))         \
        return #name;
    SHIM_ERRORS(NAME)
    return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error)
{
#define TEXT(name, number, text) \
    if (error == (name))         \
        return text;
    SHIM_ERRORS(TEXT)
    return "unrecognized error code";
}

void shim::fault(const char *format, ...) /* NOLINT(cert-dcl50-cpp): printf's checks are wanted */
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "shim: %s\n", text);
    Dl_info module;
    if (running_kernel && dladdr(running_kernel, &module))
        fprintf(stderr,
                "  in thread (%u, %u, %u) of block (%u, %u, %u); for the kernel's name, run\n"
                "  addr2line -Cfe %s %#tx\n",
                threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z,
                module.dli_fname, (const char *)running_kernel - (const char *)module.dli_fbase);
    abort();
}

/* Kernels are always compiled with -fsanitize=alignment,bounds. These take the place of that
 * sanitizer's library, so that any program can load the module and a report names the thread. */
struct SourceLocation {
    const char *file;
    unsigned line, column;
};

extern "C" void __ubsan_handle_type_mismatch_v1_abort(const SourceLocation *at, const void *address)
{
    shim::fault("%s:%u: misaligned or null address %p", at->file, at->line, address);
}

extern "C" void __ubsan_handle_out_of_bounds_abort(const SourceLocation *at, intptr_t index)
{
    shim::fault("%s:%u: index %d is outside its array", at->file, at->line, (int)index);
}
