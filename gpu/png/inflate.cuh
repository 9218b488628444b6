/* Inflating on the GPU, in four steps:
 *
 *     starts.cu   guesses where blocks begin
 *     runs.cu     decodes from every guess at once, to learn where each ends and what it yields
 *     inflate.cu  follows the true ones from the first bit, which gives each its offset
 *     runs.cu     decodes those again, into a cell for each byte
 *     inflate.cu  follows the cells of matches back to their literals
 *
 * Any doubt ends in a refusal, and the host then inflates the file and names its fault, if any. */
#pragma once

#include "gpu/png/stages.cuh"

#include "backend/codec/block_starts.h"

namespace png
{

/* A zlib stream, followed by zeros. */
struct Stream {
    const uint32_t *words;
    uint32_t bit_count;
};

constexpr uint32_t FIRST_BLOCK_BIT = 8 * FV_ZLIB_HEADER_BYTES;

/* A block with a code of its own, and the blocks after it that have none. Run 0 has only such
 * blocks, if any, and begins the stream. */
struct Run {
    uint32_t body; /* the bit after its header */
    uint32_t end;
    uint32_t offset; /* in the output, plus one; 0 for a wrong guess */
    uint8_t lengths[FV_ALL_CODES];
};

struct Link {
    uint32_t next; /* a run, or one of these */
    uint32_t size;
};
constexpr uint32_t LAST_RUN = ~0U, DEAD_END = ~1U;

/* Zero at first. */
struct Totals {
    uint32_t candidates, guesses; /* either may count past its capacity */
    uint32_t trailer;             /* the byte at which the Adler-32 stands, once the runs add up */
    uint32_t faults;
    unsigned long long sum, weighted_sum;
};

/* The arrays are zero at first, and go by run. */
struct Runs {
    Totals *totals;
    uint32_t capacity;
    uint32_t *starts;
    Run *runs;
    Link *links;

    __device__ uint32_t count() const
    {
        return FV_MIN(totals->guesses + 1, capacity);
    }
};

/* A byte of output: this beside its value, or else the index of an earlier one that equals it. */
using Cell = uint32_t;
constexpr Cell KNOWN = 1U << 31;

void guess_starts(FvStream *s, Runs runs, Stream stream);
size_t guess_scratch(size_t stream_bytes);
void measure_runs(FvStream *s, Runs runs, Stream stream, uint32_t output_size);
void write_runs(FvStream *s, Cell *cells, Runs runs, Stream stream, uint32_t output_size);

} // namespace png
