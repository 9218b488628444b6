/* Lossy WebP on the GPU: the stages behind backend/codec/webp_stages.h, in the order that they run.
 */
#pragma once

#include "gpu/runtime/shareable.cuh"

#include "backend/codec/webp_stages.h"
#include "gpu/webp/plan.cuh"

extern const FvWebpStages gpu_webp_stages;

namespace vp8
{

/* Cuts one allocation into arrays. With no memory, it only counts. */
struct Carver {
    uintptr_t start;
    size_t size = 0;

    template <typename T> T *take(size_t count = 1)
    {
        size_t offset = size;
        size += FV_ROUND_UP(count * sizeof(T), 256);
        return (T *)(start + offset);
    }
};

/* A macroblock's edge goes to the row below in words of 32 bits, each with a flag beside it. */
constexpr int EDGE_WORDS = 11;

struct Frame {
    int columns, rows, count; /* of macroblocks */
    Source *sources;
    uint8_t *classes;
    Plan *plan;
    Rates *rates;
    Macroblock *macroblocks;
    uint8_t *probabilities;
    uint16_t *block_offsets; /* of the bools within a macroblock's, for each lane of a warp */

    /* Zero at first. */
    uint32_t *histogram; /* of the classes */
    unsigned *next_row;
    uint64_t *edges;
    Counts *counts;
};

/* The first partition has the header and the modes, and the second all tokens. */
enum { MODES, TOKENS, PARTITIONS };

/* A bool is its probability above its bit. This one leaves the coder as it is. */
constexpr uint16_t IDLE_BOOL = 256 << 1;
constexpr int CHUNK_BOOLS = 512, GROUP_CHUNKS = 64;
constexpr int CODER_STATES = 128;

/* A state is 255 less the coder's range. */
struct CoderPosition {
    uint64_t bits;
    uint32_t state;
};

struct Progress {
    CoderPosition position; /* after the batches so far */
    uint32_t header_bools;  /* that lie before the first batch's */
    uint32_t chunks;        /* of the present batch */
};

struct Partition {
    uint32_t *offsets; /* each macroblock's count of bools, and then their place in its batch */
    uint16_t *bools;
    size_t max_chunks;
    uint32_t *chunk_maps, *group_maps;
    CoderPosition *group_starts;

    /* Zero at first. */
    Progress *progress;
    unsigned long long *cells; /* 32 bits of the output each, and their carry */
    size_t cell_count;
};

struct Partitions {
    Partition of[PARTITIONS];
};

/* The worst macroblock has 15 kB of bools, so they are made and coded so many at a time. */
#ifdef FOVEA_SHIM
constexpr int BATCH = 48; /* so that small tests have several */
#else
constexpr int BATCH = 8192;
#endif

/* Enough to fill the GPU, for a kernel that loops over its work. */
static inline unsigned blocks_for(FvStream *s, size_t most, int for_each_processor)
{
    return (unsigned)FV_MIN(most,
                            (size_t)for_each_processor * gpu_properties(s).multiProcessorCount);
}

void analyze(FvStream *s, const Frame &frame, FvImage src, int quality);
void copy_alpha(FvStream *s, uint8_t *alpha, FvImage src);
void decide_modes(FvStream *s, const Frame &frame);
void write_header(FvStream *s, const Frame &frame, const Partitions &partitions);
void write_bools(FvStream *s, const Frame &frame, const Partitions &partitions, int first, int end);
void code_bools(FvStream *s, const Partitions &partitions);
void gather_frame(FvStream *s, uint8_t *bytes, uint32_t *size, const Partitions &partitions,
                  FvImage shape);

} // namespace vp8
