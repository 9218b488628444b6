/* Each step waits for three loads in a row, so several cursors go side by side, each through its
 * own part. All but the first must guess their state, but a wrong guess falls into step with the
 * codes after a few blocks. The true cursor therefore walks only the start of each part, until it
 * meets the guess, and takes the rest from that. */
#include "codec/jpeg/walk.h"

#include <endian.h>
#include <string.h>

enum { PARTS = 5, MIN_PART_BITS = 4096, LONGEST_STEP = 32 };

typedef struct {
    size_t bit;
    const FvJpegState *state;
    uint64_t tally;
} Cursor;

static inline __attribute__((always_inline)) void advance(Cursor *cursor, const uint8_t *codes)
{
    uint64_t word;
    memcpy(&word, codes + cursor->bit / 8, sizeof word);
    uint64_t window = be64toh(word) << cursor->bit % 8;
    FvJpegStep step = cursor->state->steps[window >> (64 - FV_JPEG_LOOKUP_BITS)];
    if (__builtin_expect(step.bits == 0, false))
        step = fv_jpeg_search_code(cursor->state->codes, window);
    cursor->bit += step.bits;
    cursor->state = cursor->state->base + step.advance;
    cursor->tally += cursor->state->tally;
}

/* Until the first of them is near the end of its part. */
static void advance_together(Cursor *ends, size_t part_bits, const uint8_t *codes)
{
    for (;;) {
        size_t room = SIZE_MAX;
        for (int i = 0; i < PARTS; i++)
            room = FV_MIN(room, (size_t)(i + 1) * part_bits - ends[i].bit);
        if (room < LONGEST_STEP)
            return;
        Cursor cursors[PARTS];
        memcpy(cursors, ends, sizeof cursors);
        for (size_t steps = room / LONGEST_STEP; steps > 0; steps--)
#pragma GCC unroll 8
            for (int i = 0; i < PARTS; i++)
                advance(&cursors[i], codes);
        memcpy(ends, cursors, sizeof cursors);
    }
}

/* Takes the true cursor to where a guess has ended, or past it if the two never meet. */
static Cursor catch_up(Cursor cursor, Cursor guess, Cursor end, const uint8_t *codes)
{
    while (cursor.bit < end.bit) {
        if (cursor.bit == guess.bit && cursor.state->base == guess.state->base) {
            end.tally += cursor.tally - guess.tally;
            return end;
        }
        if (guess.bit < cursor.bit)
            advance(&guess, codes);
        else
            advance(&cursor, codes);
    }
    return cursor;
}

static Cursor walk_parts(const FvJpegMachine *machine, const uint8_t *codes, size_t part_bits)
{
    Cursor starts[PARTS], ends[PARTS];
    for (int i = 0; i < PARTS; i++)
        starts[i] = ends[i] = (Cursor){(size_t)i * part_bits, machine->states, 0};
    advance_together(ends, part_bits, codes);
    Cursor cursor = ends[0];
    for (int i = 1; i < PARTS; i++)
        cursor = catch_up(cursor, starts[i], ends[i], codes);
    return cursor;
}

bool fv_jpeg_walk(const FvJpegMachine *machine, FvBytes codes, size_t unit_count)
{
    size_t bit_count = 8 * codes.size;
    size_t part_bits = bit_count / PARTS;
    Cursor cursor = {0, machine->states, 0};
    if (part_bits >= MIN_PART_BITS) /* no part may reach the padding in the last byte */
        cursor = walk_parts(machine, codes.data, part_bits - LONGEST_STEP);
    uint64_t block_count = unit_count * (size_t)machine->block_count;
    while (cursor.tally < block_count && cursor.bit < bit_count)
        advance(&cursor, codes.data);
    return cursor.tally == block_count && FV_DIV_UP(cursor.bit, 8) == codes.size;
}
