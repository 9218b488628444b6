/* Inflating on the GPU, in five steps:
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

/* One zlib stream or several, its members, followed by zeros. */
struct Stream {
    const uint32_t *words;
    uint32_t bit_count;
};

constexpr uint32_t FIRST_BLOCK_BIT = 8 * FV_ZLIB_HEADER_BYTES;

struct alignas(4) Lengths {
    uint8_t of[FV_ALL_CODES];
};

/* A block with a code of its own, and the blocks after it that have none. The first runs have only
 * such blocks, if any, and each begins a member. */
struct Run {
    uint32_t body; /* the bit after its header, or the first of its member */
    uint32_t end;
    uint32_t claims;        /* by members whose chain it is in; 0 for a wrong guess */
    uint32_t offset, floor; /* in the output: its own, and its member's */
    Lengths lengths;
};

struct Link {
    uint32_t next; /* a run, or one of these */
    uint32_t size;
};
constexpr uint32_t LAST_RUN = ~0U, DEAD_END = ~1U;

struct Totals {
    uint32_t candidates, guesses; /* either may count past its capacity */
    uint32_t dead_ends, faults;   /* in chaining, and in writing */
};

struct Member {
    uint32_t size;    /* of its output */
    uint32_t trailer; /* the byte at which its Adler-32 stands */
    unsigned long long sum, weighted_sum;
};

/* The tables are zero at first. The last three go by run. */
struct Runs {
    uint32_t member_count, capacity;
    uint32_t room; /* that each member has in the output */
    Totals *totals;
    Member *members;
    uint32_t *starts;
    Run *runs;
    Link *links;

    __device__ uint32_t count() const
    {
        return FV_MIN(totals->guesses + member_count, capacity);
    }
};

/* Holds the tables, between the caller's own kernels before and after. */
class Inflation
{
    FvStream *s;
    Stream stream;
    Scratch<uint8_t> tables;

  public:
    Runs runs;

    static size_t scratch(size_t stream_bytes, size_t member_count, size_t room);
    Inflation(FvStream *s, Stream stream, uint32_t member_count, uint32_t room);
    void run(uint8_t *output);
};

/* Afterwards: whether a member ended before this byte, with the right checksum. */
DEVICE bool is_sound(Runs runs, uint32_t index, Stream stream, uint32_t end)
{
    Member member = runs.members[index];
    return !runs.totals->dead_ends && !runs.totals->faults &&
           member.trailer + FV_ADLER_BYTES <= end &&
           __byte_perm(fv_peek(stream.words, 8 * member.trailer), 0, 0x0123) ==
               adler_of(member.sum, member.weighted_sum, member.size);
}

/* A byte of output: this beside its value, or else the index of an earlier one that equals it. */
using Cell = uint32_t;
constexpr Cell KNOWN = 1U << 31;

void guess_starts(FvStream *s, Runs runs, Stream stream);
size_t guess_scratch(size_t stream_bytes);
void measure_runs(FvStream *s, Runs runs, Stream stream);
void write_runs(FvStream *s, Cell *cells, Runs runs, Stream stream);

} // namespace png
