#include "codec/png/bands.h"

#include "backend/codec/huffman.h"
#include "codec/png/inner_loop.h"
#include "codec/png/matches.h"
#include "core/parallel.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

enum {
    GROUP_BYTES = 4 * FV_BAND_BYTES, /* one task, whose bands share what the finder has seen */
    OVERRUN = 8,                     /* bits are written a word at a time */
    TALLIES = 4, /* so that a repeated byte does not wait for its own last count */
};

typedef struct {
    FvFinder finder;
    FvPhrase phrases[FV_MAX_PHRASES];
    FvCode code;
    FvBits words[FV_SYMBOLS];
} Workbench;

typedef struct {
    FvBytes scanlines;
    size_t pitch;
    uint8_t *blocks;
    FvPngReceipt *receipts; /* one for each group */
    Workbench *benches;     /* one for each worker */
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

static void count_symbols(uint32_t *counts, const uint8_t *at, const FvPhrase *phrases, int count)
{
    uint32_t tallies[TALLIES][256] = {0};
    for (const FvPhrase *phrase = phrases; phrase < phrases + count; phrase++) {
        const uint8_t *end = at + phrase->literals;
        for (; end - at >= TALLIES; at += TALLIES) {
            for (int i = 0; i < TALLIES; i++)
                tallies[i][at[i]]++;
        }
        for (; at < end; at++)
            counts[*at]++;
        if (phrase->match) {
            counts[fv_length_symbol(fv_match_length(phrase->match)).symbol]++;
            counts[fv_distance_symbol(fv_match_distance(phrase->match)).symbol]++;
            at += fv_match_length(phrase->match);
        }
    }
    for (int i = 0; i < TALLIES; i++) {
        for (int byte = 0; byte < 256; byte++)
            counts[byte] += tallies[i][byte];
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

static inline void put_phrase(BitWriter *out, const FvBits *words, const uint8_t *at,
                              FvPhrase phrase)
{
    const uint8_t *end = at + phrase.literals;
    for (; end - at >= 3; at += 3) {
        put(out, words[at[0]]);
        put(out, words[at[1]]);
        put(out, words[at[2]]);
        flush(out);
    }
    for (; at < end; at++)
        put(out, words[*at]);
    flush(out);
    if (phrase.match) {
        put(out, fv_spell(words, fv_length_symbol(fv_match_length(phrase.match))));
        put(out, fv_spell(words, fv_distance_symbol(fv_match_distance(phrase.match))));
        flush(out);
    }
}

FV_INNER_LOOP static void write_coded(uint8_t *block, const Workbench *bench, const uint8_t *at,
                                      int phrase_count)
{
    BitWriter out = {0};
    out.at = block;
    for (uint32_t done = 0; done < bench->code.header_bits; done += 32) {
        int count = (int)FV_MIN(bench->code.header_bits - done, 32);
        put(&out, (FvBits){bench->code.header[done / 32], count});
        flush(&out);
    }
    for (int i = 0; i < phrase_count; i++) {
        FvPhrase phrase = bench->phrases[i];
        put_phrase(&out, bench->words, at, phrase);
        at += phrase.literals + (size_t)fv_match_length(phrase.match);
    }
    put(&out, bench->words[FV_END_OF_BLOCK]);
    out.count = FV_ROUND_UP(out.count + 3, 8);
    put(&out, (FvBits){FV_EMPTY_STORED, 32});
    flush(&out);
}

static size_t write_band(uint8_t *block, Workbench *bench, const Job *job, size_t start)
{
    const uint8_t *band = job->scanlines.data + start;
    uint32_t size = (uint32_t)FV_MIN(job->scanlines.size - start, FV_BAND_BYTES);
    int count = fv_find_phrases(&bench->finder, bench->phrases, job->scanlines, start, job->pitch);
    memset(&bench->code, 0, sizeof bench->code);
    count_symbols(bench->code.counts, band, bench->phrases, count);
    uint32_t coded_size = fv_joined_size(build_code(&bench->code, bench->words));
    if (coded_size < FV_STORED_HEADER + size) {
        write_coded(block, bench, band, count);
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
    Workbench *bench = &job->benches[worker];
    memset(&bench->finder, 0, sizeof bench->finder);
    size_t start = (size_t)group * GROUP_BYTES;
    size_t size = group_size(job, group);
    size_t written = 0;
    for (size_t done = 0; done < size; done += FV_BAND_BYTES)
        written += write_band(slot_of(job, group) + written, bench, job, start + done);
    job->receipts[group] =
        (FvPngReceipt){written, libdeflate_adler32(1, job->scanlines.data + start, size)};
}

static FvPngReceipt join_groups(const Job *job)
{
    FvPngReceipt all = {.adler = 1};
    for (int group = 0; group < group_count(job->scanlines.size); group++) {
        FvPngReceipt one = job->receipts[group];
        memmove(job->blocks + all.size, slot_of(job, group), one.size);
        all.size += one.size;
        all.adler = fv_adler_join(all.adler, one.adler, group_size(job, group));
    }
    return all;
}

static size_t bench_bytes(size_t size)
{
    return (size_t)FV_MIN(fv_parallel_width(), group_count(size)) * sizeof(Workbench);
}

size_t fv_png_bands_room(size_t scanline_bytes)
{
    return fv_bands_bound(scanline_bytes) + (size_t)group_count(scanline_bytes) * OVERRUN;
}

size_t fv_png_bands_scratch(size_t scanline_bytes)
{
    return bench_bytes(scanline_bytes) + (size_t)group_count(scanline_bytes) * sizeof(FvPngReceipt);
}

bool fv_png_write_bands(FvPool *pool, uint8_t *blocks, FvPngReceipt *receipt, FvBytes scanlines,
                        size_t pitch, const FvCancelToken *cancel, FvError *error)
{
    FvPngReceipt *receipts = fv_take_memory(pool, fv_png_bands_scratch(scanlines.size), error);
    if (!receipts)
        return false;
    int groups = group_count(scanlines.size);
    Job job = {scanlines, pitch, NULL, receipts, (Workbench *)(receipts + groups), cancel};
    job.blocks = blocks;
    fv_parallel_for(groups, write_group, &job);
    bool ok = fv_cancel_check(cancel, error);
    if (ok)
        *receipt = join_groups(&job);
    fv_pool_free(pool, receipts);
    return ok;
}
