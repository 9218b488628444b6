/* Tries every bit of a stream for the start of a block. The few that pass the sieve are listed
 * first, so that whole warps share the long work of reading their headers. */
#include "gpu/png/inflate.cuh"

namespace png
{
namespace
{

constexpr int THREADS = 256, HEADER_THREADS = 64;
constexpr int WORDS_A_THREAD = 4;

struct Candidates {
    uint32_t *bits;
    uint32_t capacity;
};

/* Four times what chance gives. */
uint32_t candidate_capacity(size_t stream_bytes)
{
    return (uint32_t)(stream_bytes / 32 + 4096);
}

DEVICE void sieve_bits(Candidates candidates, Totals *totals, Stream stream)
{
    __shared__ uint8_t sieve[FV_SIEVE_ENTRIES];
    for (int i = threadIdx.x; i < FV_SIEVE_ENTRIES; i += THREADS)
        sieve[i] = fv_sieve_entry(i);
    __syncthreads();
    for (int turn = 0; turn < WORDS_A_THREAD; turn++) {
        uint32_t word = (blockIdx.x * WORDS_A_THREAD + turn) * THREADS + threadIdx.x;
        if (word > stream.bit_count / 32)
            return;
        for (uint32_t bits = fv_sieve_word(stream.words + word, sieve); bits; bits &= bits - 1) {
            uint32_t slot = atomicAdd(&totals->candidates, 1U);
            if (slot < candidates.capacity)
                candidates.bits[slot] = 32 * word + fv_trailing_zeros(bits);
        }
    }
}

DEVICE void read_headers(Runs runs, Candidates candidates, Stream stream)
{
    /* As local arrays, these would overflow the cache. */
    __shared__ struct {
        Lengths lengths;
        uint8_t table[FV_HEADER_CODE_SPACE + 4]; /* an odd number of words spreads the banks */
    } all[HEADER_THREADS];
    auto &[lengths, table] = all[threadIdx.x];
    if (thread_in_grid() >= FV_MIN(runs.totals->candidates, candidates.capacity))
        return;
    uint32_t start = candidates.bits[thread_in_grid()];
    lengths = {};
    uint32_t body = fv_read_header(stream.words, start, lengths.of, table);
    if (!body)
        return;
    uint32_t index = atomicAdd(&runs.totals->guesses, 1U) + runs.member_count;
    if (index < runs.capacity) {
        runs.starts[index] = start;
        runs.runs[index].body = body;
        runs.runs[index].lengths = lengths;
    }
}

} // namespace

size_t guess_scratch(size_t stream_bytes)
{
    return candidate_capacity(stream_bytes) * sizeof(uint32_t);
}

void guess_starts(FvStream *s, Runs runs, Stream stream)
{
    uint32_t capacity = candidate_capacity(stream.bit_count / 8);
    Scratch<uint32_t> bits(s, capacity);
    Candidates candidates = {bits.get(), capacity};
    launch_shareable<sieve_bits, THREADS>(
        s, grid_for(stream.bit_count / 32 / WORDS_A_THREAD + 1, THREADS), candidates, runs.totals,
        stream);
    launch_shareable<read_headers, HEADER_THREADS>(s, grid_for(capacity, HEADER_THREADS), runs,
                                                   candidates, stream);
}

} // namespace png
