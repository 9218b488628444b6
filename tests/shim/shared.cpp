/* Shared memory. __shared__ means thread_local, so the device thread's copy of this module's
 * thread-local storage holds all of it, and can be poisoned without knowing the variables. */
#include "tests/shim/device.h"

#include <link.h>
#include <map>
#include <sanitizer/asan_interface.h>
#include <set>
#include <vector>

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

    size_t size() const
    {
        return end - start;
    }
};

constexpr size_t PIECE_BYTES = 4096;
constexpr unsigned SEARCH_PERIOD = 31; /* in blocks; a prime, to be out of step with grids */

std::vector<Span> pieces;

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

/* All but the dynamic array, in pieces. */
std::vector<Span> static_pieces()
{
    Span all = all_shared_memory();
    std::vector<Span> pieces;
    for (Span part : {Span{all.start, dynamic_shared}, Span{std::end(dynamic_shared), all.end}})
        for (size_t at = 0; at < part.size(); at += PIECE_BYTES)
            pieces.push_back({part.start + at, part.start + min(at + PIECE_BYTES, part.size())});
    for (Span piece : pieces)
        poison(piece.start, piece.size());
    return pieces;
}

/* All kernels' variables come to a megabyte, too much to poison for each block. So only the pieces
 * that a kernel is known to write are, and a search after its first blocks, and after a few later
 * ones, finds more. */
void poison_static_memory_again()
{
    struct Use {
        unsigned blocks;
        std::set<const Span *> written;
    };
    static std::map<const void *, Use> uses; /* by kernel */
    Use &use = uses[running_kernel];
    if (use.blocks++ < SEARCH_PERIOD || use.blocks % SEARCH_PERIOD == 0)
        for (const Span &piece : pieces)
            if (!is_poison(piece.start, piece.size()))
                use.written.insert(&piece);
    for (const Span *piece : use.written)
        poison(piece->start, piece->size());
}

} // namespace

void prepare_shared_memory(size_t dynamic_bytes)
{
    if (pieces.empty())
        pieces = static_pieces();
    poison(dynamic_shared, dynamic_bytes + GUARD_BYTES);
    ASAN_POISON_MEMORY_REGION(dynamic_shared + dynamic_bytes,
                              sizeof dynamic_shared - dynamic_bytes);
}

void check_shared_memory(size_t dynamic_bytes)
{
    ASAN_UNPOISON_MEMORY_REGION(dynamic_shared, sizeof dynamic_shared);
    if (!is_poison(dynamic_shared + dynamic_bytes, GUARD_BYTES))
        fault("the block wrote past its %zu bytes of dynamic shared memory", dynamic_bytes);
    poison_static_memory_again();
}

} // namespace shim
