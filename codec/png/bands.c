#include "codec/png/bands.h"

#include "backend/codec/huffman.h"
#include "codec/png/matches.h"
#include "core/inner_loop.h"
#include "core/parallel.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum {
    GROUP_BYTES = 4 * FV_BAND_BYTES, /* one task, whose bands share what the finder has seen */
    OVERRUN = 8,                     /* bits are written a word at a time */
    HISTOGRAMS = 4, /* so that a repeated byte does not wait for its own last count */
};

typedef struct {
    FvMatchFinder finder;
    FvSequence sequences[FV_MAX_SEQUENCES];
    FvCode code;
    FvBits words[FV_SYMBOLS];
} Workspace;

typedef struct {
    FvBytes scanlines;
    size_t pitch;
    uint8_t *blocks;
    FvDeflateResult *results; /* one for each group */
    Workspace *workspaces;    /* one for each worker */
    const FvCancelToken *cancel;
} Job;

typedef struct {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
} BitWriter;

static inline void put(BitWriter *out, FvBits bits)
{
    out->bits |= (uint64_t)bits.value << out->count;
    out->count += (unsigned)bits.count;
}

/* Leaves fewer than 8 bits waiting, and so room for 56 more. */
static inline void flush(BitWriter *out)
{
    uint64_t word = htole64(out->bits);
    memcpy(out->at, &word, sizeof word);
    out->at += out->count / 8;
    out->bits >>= out->count & 56;
    out->count %= 8;
}

static void count_symbols(uint32_t *counts, const uint8_t *at, const FvSequence *sequences,
                          int count)
{
    uint32_t histograms[HISTOGRAMS][256] = {0};
    for (const FvSequence *sequence = sequences; sequence < sequences + count; sequence++) {
        const uint8_t *end = at + sequence->literals;
        for (; end - at >= HISTOGRAMS; at += HISTOGRAMS) {
            for (int i = 0; i < HISTOGRAMS; i++)
                histograms[i][at[i]]++;
        }
        for (; at < end; at++)
            counts[*at]++;
        if (sequence->match) {
            counts[fv_length_symbol(fv_match_length(sequence->match)).symbol]++;
            counts[fv_distance_symbol(fv_match_distance(sequence->match)).symbol]++;
            at += fv_match_length(sequence->match);
        }
    }
    for (int i = 0; i < HISTOGRAMS; i++) {
        for (int byte = 0; byte < 256; byte++)
            counts[byte] += histograms[i][byte];
    }
    counts[FV_END_OF_BLOCK] = 1;
}

/* Returns the block's size in bits. */
FV_INNER_LOOP static uint32_t build_code(FvCode *code, FvBits *words)
{
    for (int symbol = 0; symbol < FV_SYMBOLS; symbol++)
        fv_code_sort(code, symbol);
    fv_code_grow(code, 0);
    fv_code_grow(code, FV_FIRST_DISTANCE);
    fv_code_words(code, words, 0);
    fv_code_words(code, words, FV_FIRST_DISTANCE);
    fv_code_describe(code);
    uint32_t bits = code->header_bits;
    for (int symbol = 0; symbol < FV_SYMBOLS; symbol++)
        bits += fv_code_cost(code, symbol);
    return bits;
}

static inline void put_sequence(BitWriter *out, const FvBits *words, const uint8_t *at,
                                FvSequence sequence)
{
    const uint8_t *end = at + sequence.literals;
    for (; end - at >= 3; at += 3) {
        put(out, words[at[0]]);
        put(out, words[at[1]]);
        put(out, words[at[2]]);
        flush(out);
    }
    for (; at < end; at++)
        put(out, words[*at]);
    flush(out);
    if (sequence.match) {
        put(out, fv_encode_symbol(words, fv_length_symbol(fv_match_length(sequence.match))));
        put(out, fv_encode_symbol(words, fv_distance_symbol(fv_match_distance(sequence.match))));
        flush(out);
    }
}

FV_INNER_LOOP static void write_coded(uint8_t *block, const Workspace *workspace, const uint8_t *at,
                                      int sequence_count)
{
    BitWriter out = {0};
    out.at = block;
    for (uint32_t done = 0; done < workspace->code.header_bits; done += 32) {
        int count = (int)FV_MIN(workspace->code.header_bits - done, 32);
        put(&out, (FvBits){workspace->code.header[done / 32], count});
        flush(&out);
    }
    for (int i = 0; i < sequence_count; i++) {
        FvSequence sequence = workspace->sequences[i];
        put_sequence(&out, workspace->words, at, sequence);
        at += sequence.literals + (size_t)fv_match_length(sequence.match);
    }
    put(&out, workspace->words[FV_END_OF_BLOCK]);
    out.count = FV_ROUND_UP(out.count + 3, 8);
    put(&out, (FvBits){FV_EMPTY_STORED, 32});
    flush(&out);
}

static size_t write_band(uint8_t *block, Workspace *workspace, const Job *job, size_t start)
{
    const uint8_t *band = job->scanlines.data + start;
    uint32_t size = (uint32_t)FV_MIN(job->scanlines.size - start, FV_BAND_BYTES);
    int count = fv_find_sequences(&workspace->finder, workspace->sequences, job->scanlines, start,
                                  job->pitch);
    memset(&workspace->code, 0, sizeof workspace->code);
    count_symbols(workspace->code.counts, band, workspace->sequences, count);
    uint32_t coded_size = fv_joined_size(build_code(&workspace->code, workspace->words));
    if (coded_size < FV_STORED_HEADER + size) {
        write_coded(block, workspace, band, count);
        return coded_size;
    }
    for (int at = 0; at < FV_STORED_HEADER; at++)
        block[at] = fv_stored_header(size, at);
    memcpy(block + FV_STORED_HEADER, band, size);
    return FV_STORED_HEADER + size;
}

static int group_count(size_t size)
{
    return (int)FV_DIV_UP(size, GROUP_BYTES);
}

/* Where a group is written, before all are moved together. */
static uint8_t *slot_of(const Job *job, int group)
{
    return job->blocks + (size_t)group * fv_png_bands_room(GROUP_BYTES);
}

static size_t group_size(const Job *job, int group)
{
    return FV_MIN(job->scanlines.size - (size_t)group * GROUP_BYTES, GROUP_BYTES);
}

static void write_group(void *context, int group, int worker)
{
    const Job *job = context;
    if (!fv_cancel_check(job->cancel, &(FvError){0}))
        return;
    Workspace *workspace = &job->workspaces[worker];
    memset(&workspace->finder, 0, sizeof workspace->finder);
    size_t start = (size_t)group * GROUP_BYTES;
    size_t size = group_size(job, group);
    size_t written = 0;
    for (size_t done = 0; done < size; done += FV_BAND_BYTES)
        written += write_band(slot_of(job, group) + written, workspace, job, start + done);
    job->results[group] =
        (FvDeflateResult){written, libdeflate_adler32(1, job->scanlines.data + start, size)};
}

static FvDeflateResult join_groups(const Job *job)
{
    FvDeflateResult all = {.adler = 1};
    for (int group = 0; group < group_count(job->scanlines.size); group++) {
        FvDeflateResult one = job->results[group];
        memmove(job->blocks + all.size, slot_of(job, group), one.size);
        all.size += one.size;
        all.adler = fv_adler_join(all.adler, one.adler, group_size(job, group));
    }
    return all;
}

static size_t workspace_bytes(size_t size)
{
    return (size_t)FV_MIN(fv_parallel_width(), group_count(size)) * sizeof(Workspace);
}

size_t fv_png_bands_room(size_t scanline_bytes)
{
    return fv_bands_bound(scanline_bytes) + (size_t)group_count(scanline_bytes) * OVERRUN;
}

size_t fv_png_bands_scratch(size_t scanline_bytes)
{
    return workspace_bytes(scanline_bytes) +
           (size_t)group_count(scanline_bytes) * sizeof(FvDeflateResult);
}

bool fv_png_write_bands(FvPool *pool, uint8_t *blocks, FvDeflateResult *result, FvBytes scanlines,
                        size_t pitch, const FvCancelToken *cancel, FvError *error)
{
    FvDeflateResult *results = fv_take_memory(pool, fv_png_bands_scratch(scanlines.size), error);
    if (!results)
        return false;
    int groups = group_count(scanlines.size);
    Job job = {scanlines, pitch, NULL, results, (Workspace *)(results + groups), cancel};
    job.blocks = blocks;
    fv_parallel_for(groups, write_group, &job);
    bool ok = fv_cancel_check(cancel, error);
    if (ok)
        *result = join_groups(&job);
    fv_pool_free(pool, results);
    return ok;
}
