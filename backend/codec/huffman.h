/* From a band's symbol counts to its Huffman code and block header, for the host and the GPU:
 *
 *     fv_code_sort, for each symbol
 *     fv_code_grow, for each of the two alphabets
 *     fv_code_words, for each alphabet, and fv_code_describe
 *
 * The calls of one line may run at once, on a thread each. */
#pragma once

#include "backend/codec/deflate.h"

enum {
    FV_MAX_CODE_BITS = 15,
    FV_HEADER_SYMBOLS = 19,
    FV_MAX_HEADER_WORDS = 80, /* 74 bits, and at most 7 for each symbol */
    FV_SORT_KEY_SHIFT = 9,
};

typedef struct {
    uint32_t counts[FV_SYMBOLS]; /* the input; all else is zero at first */
    uint32_t sorted[FV_SYMBOLS]; /* count above symbol, ascending within each alphabet */
    uint32_t nodes[FV_SYMBOLS];
    uint8_t lengths[FV_SYMBOLS];
    uint16_t runs[FV_SYMBOLS]; /* the lengths in the header's alphabet: extra bits above symbol */
    uint32_t header[FV_MAX_HEADER_WORDS];
    uint32_t header_bits;
} FvCode;

FV_FORMULA void fv_huffman_sort(uint32_t *sorted, const uint32_t *counts, int size, int symbol)
{
    uint32_t key = counts[symbol] << FV_SORT_KEY_SHIFT | (uint32_t)symbol;
    int rank = 0;
    for (int other = 0; other < size; other++)
        rank += (counts[other] << FV_SORT_KEY_SHIFT | (uint32_t)other) < key;
    sorted[rank] = key;
}

/* Builds the tree over two or more sorted leaves. Inner nodes arise in the order of their weights,
 * so the lightest of all is at the head of one of two queues. Leaves each inner node's depth. */
FV_FORMULA void fv_huffman_depths(uint32_t *nodes, const uint32_t *leaves, int count)
{
    int leaf = 0;
    int inner = 0;
    for (int made = 0; made < count - 1; made++) {
        uint32_t weight = 0;
        for (int child = 0; child < 2; child++) {
            uint32_t leaf_weight = leaf < count ? leaves[leaf] >> FV_SORT_KEY_SHIFT : UINT32_MAX;
            uint32_t inner_weight = inner < made ? nodes[inner] : UINT32_MAX;
            weight += FV_MIN(leaf_weight, inner_weight);
            if (leaf_weight <= inner_weight)
                leaf++;
            else
                nodes[inner++] = (uint32_t)made; /* its parent, in place of its weight */
        }
        nodes[made] = weight;
    }
    nodes[count - 2] = 0;
    for (int node = count - 3; node >= 0; node--)
        nodes[node] = nodes[nodes[node]] + 1;
}

/* A complete code of at most `limit` bits, which is what every decoder accepts. */
FV_FORMULA void fv_huffman_lengths(uint8_t *lengths, uint32_t *nodes, const uint32_t *sorted,
                                   int size, int limit)
{
    int unused = 0;
    while (unused < size - 2 && sorted[unused] >> FV_SORT_KEY_SHIFT == 0)
        unused++;
    const uint32_t *leaves = sorted + unused;
    int left = size - unused;
    fv_huffman_depths(nodes, leaves, left);

    /* Level by level, the places that inner nodes do not take go to the commonest leaves. Where the
     * rest would not fit above the limit, more places are kept for them. */
    int node = left - 3;
    int places = 2;
    for (int depth = 1; left > 0; depth++) {
        int inner = 0;
        for (; node >= 0 && nodes[node] == (uint32_t)depth; node--)
            inner++;
        int spread = 1 << (limit - depth);
        int needed = spread > 1 ? FV_DIV_UP(left - places, spread - 1) : 0;
        int kept = FV_MIN(FV_MAX(inner, needed), FV_MIN(places, left - places));
        for (int i = kept; i < places; i++)
            lengths[leaves[--left] & ((1 << FV_SORT_KEY_SHIFT) - 1)] = (uint8_t)depth;
        places = 2 * kept;
    }
}

/* The canonical words: shorter ones first, and those of one length in the order of their symbols.
 */
FV_FORMULA void fv_huffman_words(FvBits *words, const uint8_t *lengths, int size)
{
    uint32_t next[FV_MAX_CODE_BITS + 2] = {0};
    for (int symbol = 0; symbol < size; symbol++)
        next[lengths[symbol] + 1]++;
    next[1] = 0;
    for (int length = 2; length <= FV_MAX_CODE_BITS; length++)
        next[length] = 2 * (next[length - 1] + next[length]);
    for (int symbol = 0; symbol < size; symbol++) {
        int length = lengths[symbol];
        words[symbol].value = fv_reverse_bits(next[length]++ << 16 << (16 - length));
        words[symbol].count = length;
    }
}

FV_FORMULA int fv_alphabet_of(int symbol) /* an alphabet goes by its first symbol */
{
    return symbol < FV_FIRST_DISTANCE ? 0 : FV_FIRST_DISTANCE;
}

FV_FORMULA int fv_alphabet_size(int first)
{
    return first == 0 ? FV_FIRST_DISTANCE : FV_DISTANCES;
}

FV_FORMULA void fv_code_sort(FvCode *code, int symbol)
{
    int first = fv_alphabet_of(symbol);
    fv_huffman_sort(code->sorted + first, code->counts + first, fv_alphabet_size(first),
                    symbol - first);
}

FV_FORMULA void fv_code_grow(FvCode *code, int first)
{
    fv_huffman_lengths(code->lengths + first, code->nodes + first, code->sorted + first,
                       fv_alphabet_size(first), FV_MAX_CODE_BITS);
}

FV_FORMULA void fv_code_words(const FvCode *code, FvBits *words, int first)
{
    fv_huffman_words(words + first, code->lengths + first, fv_alphabet_size(first));
}

/* The bits that all uses of a symbol take. */
FV_FORMULA uint32_t fv_code_cost(const FvCode *code, int symbol)
{
    return code->counts[symbol] * (uint32_t)(code->lengths[symbol] + fv_extra_bits(symbol));
}

FV_FORMULA void fv_header_put(FvCode *code, uint32_t value, int count)
{
    uint32_t *at = code->header + code->header_bits / 32;
    uint64_t shifted = (uint64_t)value << code->header_bits % 32;
    at[0] |= (uint32_t)shifted;
    at[1] = (uint32_t)(shifted >> 32);
    code->header_bits += (uint32_t)count;
}

/* Appends lengths to `runs`, where 16 repeats the last one, and 17 and 18 are zeros. */
FV_FORMULA int fv_header_runs(uint16_t *runs, int run_count, const uint8_t *lengths, int size)
{
    int last = -1;
    for (int at = 0; at < size;) {
        int length = lengths[at];
        int most = FV_MIN(length == 0 ? 138 : length == last ? 6 : 1, size - at);
        int run = 1;
        while (run < most && lengths[at + run] == length)
            run++;
        int repeat = length > 0 ? 16 : run < 11 ? 17 : 18;
        int extra = run - (repeat == 18 ? 11 : 3);
        runs[run_count++] = (uint16_t)(run < 3 ? length : extra << 8 | repeat);
        at += run < 3 ? 1 : run;
        last = length;
    }
    return run_count;
}

/* The header symbol whose length stands at this place: 16, 17, 18, 0, then from 8 outward. */
FV_FORMULA int fv_header_order(int place)
{
    if (place < 4)
        return (16 + place) % FV_HEADER_SYMBOLS;
    return place % 2 == 0 ? 6 + place / 2 : 9 - place / 2;
}

FV_FORMULA int fv_header_extra_bits(int symbol)
{
    return symbol < 16 ? 0 : symbol == 18 ? 7 : symbol - 14;
}

FV_FORMULA int fv_without_zeros(const uint8_t *lengths, int size)
{
    while (lengths[size - 1] == 0)
        size--;
    return size;
}

/* Writes the block's header. The end of the block has been counted. */
FV_FORMULA void fv_code_describe(FvCode *code)
{
    const uint8_t *distance_lengths = code->lengths + FV_FIRST_DISTANCE;
    int literals = fv_without_zeros(code->lengths, FV_FIRST_DISTANCE);
    int distances = fv_without_zeros(distance_lengths, FV_DISTANCES);
    int run_count = fv_header_runs(code->runs, 0, code->lengths, literals);
    run_count = fv_header_runs(code->runs, run_count, distance_lengths, distances);

    uint32_t counts[FV_HEADER_SYMBOLS] = {0};
    uint8_t lengths[FV_HEADER_SYMBOLS] = {0};
    FvBits words[FV_HEADER_SYMBOLS];
    for (int i = 0; i < run_count; i++)
        counts[code->runs[i] & 0xFF]++;
    for (int symbol = 0; symbol < FV_HEADER_SYMBOLS; symbol++)
        fv_huffman_sort(code->sorted, counts, FV_HEADER_SYMBOLS, symbol);
    fv_huffman_lengths(lengths, code->nodes, code->sorted, FV_HEADER_SYMBOLS, 7);
    fv_huffman_words(words, lengths, FV_HEADER_SYMBOLS);

    fv_header_put(code, 2 << 1, 3); /* not the last block, and with a code of its own */
    fv_header_put(code, (uint32_t)(literals - FV_FIRST_LENGTH), 5);
    fv_header_put(code, (uint32_t)(distances - 1), 5);
    fv_header_put(code, FV_HEADER_SYMBOLS - 4, 4);
    for (int place = 0; place < FV_HEADER_SYMBOLS; place++)
        fv_header_put(code, lengths[fv_header_order(place)], 3);
    for (int i = 0; i < run_count; i++) {
        int symbol = code->runs[i] & 0xFF;
        FvSymbol run = {symbol, {(uint32_t)code->runs[i] >> 8, fv_header_extra_bits(symbol)}};
        FvBits bits = fv_encode_symbol(words, run);
        fv_header_put(code, bits.value, bits.count);
    }
}
