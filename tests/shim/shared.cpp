/* Shared memory. __shared__ means thread_local, so the device thread's copy of this module's
 * thread-local storage holds all of it, and can be poisoned without knowing the variables. */
#include "tests/shim/device.h"

#include <link.h>
#include <sanitizer/asan_interface.h>

constexpr size_t GUARD_BYTES = 4096;

/* The name that gpu/runtime/launch.cuh declares. */
alignas(256) thread_local unsigned char dynamic_shared[shim::MAX_SHARED_BYTES + GUARD_BYTES];

/* Where a template declares that array, g++ calls its initializer without asking if it has one. */
void initialize_dynamic_shared() asm("_ZTH14dynamic_shared");
void initialize_dynamic_shared()
{
}

namespace shim
{
namespace
{

struct Span {
    unsigned char *start, *end;
};

int find_storage(dl_phdr_info *module, size_t /*size*/, void *result)
{
    auto *start = (unsigned char *)module->dlpi_tls_data;
    auto *span = (Span *)result;
    for (int i = 0; start && i < module->dlpi_phnum; i++) {
        const auto &segment = module->dlpi_phdr[i];
        if (segment.p_type == PT_TLS && start <= span->start &&
            span->end <= start + segment.p_memsz) {
            *span = {start, start + segment.p_memsz};
            return 1;
        }
    }
    return 0;
}

Span all_shared_memory()
{
    Span span = {dynamic_shared, std::end(dynamic_shared)};
    if (!dl_iterate_phdr(find_storage, &span))
        fault("the module's thread-local storage is not to be found");
    return span;
}

} // namespace

void prepare_shared_memory(size_t dynamic_bytes)
{
    static const Span all = all_shared_memory();
    poison(all.start, dynamic_shared - all.start);
    poison(dynamic_shared, dynamic_bytes + GUARD_BYTES);
    poison(std::end(dynamic_shared), all.end - std::end(dynamic_shared));
    ASAN_POISON_MEMORY_REGION(dynamic_shared + dynamic_bytes,
                              sizeof dynamic_shared - dynamic_bytes);
}

void check_shared_memory(size_t dynamic_bytes)
{
    ASAN_UNPOISON_MEMORY_REGION(dynamic_shared, sizeof dynamic_shared);
    if (!is_poison(dynamic_shared + dynamic_bytes, GUARD_BYTES))
        fault("the block wrote past its %zu bytes of dynamic shared memory", dynamic_bytes);
}

} // namespace shim
