#include "codec/jpeg/progressive/walk.h"

#include "codec/bytes.h"
#include "codec/jpeg/pack.h"
#include "core/inner_loop.h"

#include <endian.h>
#include <pthread.h>
#include <stdlib.h>

/* ---- Bits ---- */

enum { WINDOW_BITS = 57 }; /* of the 64 that are loaded from the byte that holds the first */

/* `ahead` has at least the next 16 bits at its top. It is shifted from a window that was loaded a
 * symbol earlier, so the next look-up waits for no load. */
typedef struct {
    const uint8_t *codes;
    uint32_t position;
    uint64_t ahead;
} Bits;

FV_SPECIALIZED uint64_t window(const Bits *bits)
{
    uint64_t word;
    memcpy(&word, bits->codes + bits->position / 8, sizeof word);
    return be64toh(word) << bits->position % 8;
}

FV_SPECIALIZED void jump(Bits *bits, uint32_t count)
{
    bits->position += count;
    bits->ahead = window(bits);
}

FV_SPECIALIZED void skip(Bits *bits, uint32_t count)
{
    if (__builtin_expect(count > WINDOW_BITS - FV_JPEG_LONGEST_CODE, 0)) {
        jump(bits, count);
        return;
    }
    bits->ahead = window(bits) << count;
    bits->position += count;
}

FV_SPECIALIZED Bits bits_of(const FvJpegWalk *walk)
{
    Bits bits = {walk->codes, walk->position, 0};
    jump(&bits, 0);
    return bits;
}

/* Leaves it to the caller to pass. False for one that ends the band or is invalid. */
FV_SPECIALIZED bool see_symbol(const FvJpegSymbol **symbol, const Bits *bits,
                               const FvJpegCodebook *book)
{
    *symbol = &book->quick[bits->ahead >> (64 - FV_JPEG_QUICK_BITS)];
    if (__builtin_expect((*symbol)->kind <= FV_JPEG_VALUE, 1))
        return true;
    if ((*symbol)->kind == FV_JPEG_LONG_CODE)
        *symbol = fv_jpeg_long_symbol(book, (int)(bits->ahead >> (64 - FV_JPEG_LONGEST_CODE)));
    return (*symbol)->kind <= FV_JPEG_VALUE;
}

/* ---- Restart intervals ---- */

static bool is_at_end_of_interval(const FvJpegWalk *walk)
{
    return FV_ROUND_UP(walk->position, 8) == walk->end;
}

static bool begin_interval(FvJpegWalk *walk)
{
    FvBytes data = walk->scan->data, rest = fv_bytes_from(data, walk->taken);
    bool follows_its_marker = walk->taken == 0 || data.data[walk->taken - 1] ==
                                                      JPEG_RST0 + (walk->interval_count - 1) % 8;
    uint32_t size;
    if (!is_at_end_of_interval(walk) || !follows_its_marker ||
        !fv_jpeg_unstuff(walk->codes + walk->end / 8, &size, &rest))
        return false;
    walk->taken = data.size - rest.size;
    walk->position = walk->end;
    walk->end += 8 * size;
    walk->interval_count++;
    walk->units_left =
        walk->scan->restart_interval ? (size_t)walk->scan->restart_interval : SIZE_MAX;
    walk->end_run = 0;
    return true;
}

bool fv_jpeg_walk_is_complete(const FvJpegWalk *walk)
{
    return is_at_end_of_interval(walk) && walk->taken == walk->scan->data.size;
}

/* ---- AC scans. Passing a block gives how many more its end of band is for, or FAULT. ---- */

enum { FAULT = -1 };

FV_SPECIALIZED int pass_end_of_band(Bits *bits, FvJpegSymbol symbol)
{
    if (symbol.kind != FV_JPEG_END_OF_BAND)
        return FAULT;
    int more = (1 << symbol.size) - 1 + fv_jpeg_symbol_bits(symbol, (uint32_t)(window(bits) >> 32));
    skip(bits, symbol.length);
    return more;
}

FV_SPECIALIZED int pass_first(Bits *bits, const FvJpegCodebook *book, FvJpegBand band,
                              uint64_t *mask)
{
    int place = band.first - 1;
    do {
        const FvJpegSymbol *symbol;
        if (!see_symbol(&symbol, bits, book))
            return pass_end_of_band(bits, *symbol);
        place += symbol->run + 1;
        *mask |= (uint64_t)symbol->kind << (place & 63);
        skip(bits, symbol->length);
    } while (place < band.last);
    return place == band.last ? 0 : FAULT;
}

static uint8_t places_of_ones[256][8];

static void tabulate_ones(void)
{
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, count = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                places_of_ones[byte][count++] = (uint8_t)bit;
}

enum { LIST_BYTES = FV_JPEG_BLOCK + 16 };

/* The places of a mask's ones, and after them a run's worth that lie a run past the block. */
FV_SPECIALIZED void list_ones(uint8_t list[LIST_BYTES], uint64_t mask)
{
#pragma GCC unroll 8
    for (uint64_t i = 0; i < 8; i++, mask >>= 8) {
        uint64_t places;
        memcpy(&places, places_of_ones[mask & UINT8_MAX], sizeof places);
        places += i * 0x0808080808080808;
        memcpy(list, &places, sizeof places);
        list += __builtin_popcount(mask & UINT8_MAX);
    }
    memset(list, LIST_BYTES, LIST_BYTES - FV_JPEG_BLOCK);
}

/* A run counts only zeros, and each other coefficient on its way takes a bit. */
FV_SPECIALIZED int pass_refinement(Bits *bits, const FvJpegCodebook *book, FvJpegBand band,
                                   uint64_t in_band, uint64_t *mask)
{
    uint64_t earlier = *mask & in_band;
    uint8_t zeros[LIST_BYTES];
    list_ones(zeros, in_band & ~earlier);
    const uint8_t *next_zero = zeros;
    int place = band.first - 1;
    do {
        const FvJpegSymbol *symbol;
        if (!see_symbol(&symbol, bits, book)) {
            int more = pass_end_of_band(bits, *symbol);
            skip(bits, (uint32_t)__builtin_popcountll(earlier >> (place + 1)));
            return more;
        }
        int rest = symbol->length - symbol->run - place - 1;
        place = next_zero[symbol->run];
        next_zero += symbol->run + 1;
        *mask |= (uint64_t)symbol->kind << (place & 63);
        skip(bits, (uint32_t)(place + rest));
    } while (place < band.last);
    return place == band.last ? 0 : FAULT;
}

FV_SPECIALIZED bool pass_blocks(FvJpegWalk *walk, const FvJpegCodebook *book, uint32_t *starts,
                                uint64_t *masks, size_t count, bool refines)
{
    FvJpegBand band = walk->scan->band;
    uint64_t in_band = UINT64_MAX >> (63 - band.last) & UINT64_MAX << band.first;
    Bits bits = bits_of(walk);
    int end_run = walk->end_run;
    for (size_t i = 0; i < count; i++) {
        uint64_t mask = masks[i];
        starts[i] = 2 * bits.position + (end_run ? FV_JPEG_IN_END_RUN : 0);
        if (end_run == 0) {
            end_run = refines ? pass_refinement(&bits, book, band, in_band, &mask)
                              : pass_first(&bits, book, band, &mask);
            masks[i] = mask;
        } else {
            end_run--;
            if (refines)
                jump(&bits, (uint32_t)__builtin_popcountll(mask & in_band));
        }
        if (end_run == FAULT || bits.position > walk->end)
            return false;
    }
    walk->position = bits.position;
    walk->end_run = end_run;
    return true;
}

FV_INNER_LOOP static bool pass_first_blocks(FvJpegWalk *walk, const FvJpegCodebook *book,
                                            uint32_t *starts, uint64_t *masks, size_t count)
{
    return pass_blocks(walk, book, starts, masks, count, false);
}

FV_INNER_LOOP static bool pass_refined_blocks(FvJpegWalk *walk, const FvJpegCodebook *book,
                                              uint32_t *starts, uint64_t *masks, size_t count)
{
    return pass_blocks(walk, book, starts, masks, count, true);
}

bool fv_jpeg_walk_ac(FvJpegWalk *walk, const FvJpegCodebook *book, uint32_t *starts,
                     uint64_t *masks, size_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tabulate_ones);
    for (size_t done = 0; done < count;) {
        if (walk->units_left == 0 && !begin_interval(walk))
            return false;
        size_t part = FV_MIN(count - done, walk->units_left);
        if (!(walk->scan->band.refines ? pass_refined_blocks : pass_first_blocks)(
                walk, book, starts + done, masks + done, part))
            return false;
        walk->units_left -= part;
        done += part;
    }
    return true;
}

/* ---- DC scans ---- */

/* One block of a scan's MCU. */
typedef struct {
    int16_t *levels; /* where it lies in the first MCU */
    size_t x_step, y_step;
    int member; /* which of the scan's components it is of */
} Slot;

/* A scan of one component has single blocks for MCUs. */
static int list_slots(Slot *slots, const FvJpegScriptEntry *scan, const FvJpegProgressive *file,
                      uint8_t *packed)
{
    int count = 0;
    for (int i = 0; i < scan->component_count; i++) {
        const FvJpegComponent *component = &file->components[scan->components[i]];
        int16_t *levels = (int16_t *)(packed + component->levels_at);
        size_t stride = (size_t)file->frame.mcus_across * (size_t)component->across;
        size_t across = scan->component_count > 1 ? (size_t)component->across : 1;
        size_t down = scan->component_count > 1 ? (size_t)component->down : 1;
        for (size_t j = 0; j < across * down; j++)
            slots[count++] =
                (Slot){levels + j / across * stride + j % across, across, down * stride, i};
    }
    return count;
}

FV_SPECIALIZED bool decode_level(Bits *bits, const FvJpegCodebook *book, FvJpegBand band,
                                 int *prediction, int16_t *level)
{
    if (band.refines) {
        *level = (int16_t)(*level | (int)(bits->ahead >> 63) << band.shift);
        skip(bits, 1);
        return true;
    }
    const FvJpegSymbol *symbol;
    if (!see_symbol(&symbol, bits, book))
        return false;
    *prediction += fv_jpeg_symbol_value(*symbol, (uint32_t)(window(bits) >> 32));
    skip(bits, symbol->length);
    *level = (int16_t)(*prediction * (1 << band.shift));
    return abs(*prediction) <= (FV_JPEG_MAX_DC >> band.shift) + 1;
}

bool fv_jpeg_walk_dc(FvJpegWalk *walk, const FvJpegProgressive *file, uint8_t *packed)
{
    const FvJpegScriptEntry *scan = walk->scan;
    FvJpegBand band = scan->band;
    FvJpegCodebook books[3];
    for (int i = 0; !band.refines && i < scan->component_count; i++)
        if (!fv_jpeg_fill_codebook(&books[i], scan->tables[i], band))
            return false;
    Slot slots[D_MAX_BLOCKS_IN_MCU];
    int slot_count = list_slots(slots, scan, file, packed);
    const FvJpegComponent *only = &file->components[scan->components[0]];
    size_t across = (size_t)(slot_count > 1 ? file->frame.mcus_across : only->blocks_across);
    size_t down = (size_t)(slot_count > 1 ? file->frame.mcus_down : only->blocks_down);

    int predictions[3] = {0};
    for (size_t y = 0; y < down; y++) {
        for (size_t x = 0; x < across; x++, walk->units_left--) {
            if (walk->units_left == 0) {
                if (!begin_interval(walk))
                    return false;
                memset(predictions, 0, sizeof predictions);
            }
            Bits bits = bits_of(walk);
            for (const Slot *slot = slots; slot < slots + slot_count; slot++)
                if (!decode_level(&bits, &books[slot->member], band, &predictions[slot->member],
                                  slot->levels + y * slot->y_step + x * slot->x_step))
                    return false;
            walk->position = bits.position;
            if (walk->position > walk->end)
                return false;
        }
    }
    return true;
}
