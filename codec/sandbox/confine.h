/* How a helper gives up all but its socket and its memory. */
#pragma once

#include "codec/sandbox/protocol.h"

/* A helper's whole environment. A zone by rule needs no file, which lcms2's gmtime would open.
 * malloc keeps 4 MiB between calls and takes the rest in huge pages. Rayon runs librsvg's filters.
 * The others are for sanitized builds, in which passing the limit or a fault must look as it does
 * in any other, no symbolizer can run, and TSan cannot see the locks of GLib or of Rust. */
#define FV_HELPER_ENVIRONMENT                                                          \
    "TZ=UTC0", "RAYON_NUM_THREADS=4",                                                  \
        "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x400000:"  \
        "glibc.malloc.trim_threshold=0x400000:glibc.pthread.stack_cache_size=0",       \
        "ASAN_OPTIONS=allocator_may_return_null=1:quarantine_size_mb=2:handle_segv=0:" \
        "symbolize=0",                                                                 \
        "TSAN_OPTIONS=allocator_may_return_null=1:handle_segv=0:symbolize=0:"          \
        "ignore_interceptors_accesses=1"

/* Before a helper starts any thread. Makes each cheap in address space, which is what is limited.
 */
void fv_prepare_threads(void);

/* After a success, a system call for anything else ends the process with SIGSYS. One that has
 * loaded a library may have threads, and its other calls only fail, since such libraries look for
 * files, terminals and cores and do without. */
FvGreeting fv_confine(bool has_library);
