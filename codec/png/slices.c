#include "codec/png/slices.h"

#include <string.h>

enum { STRIDE = 16 }; /* bytes that are compared with the second inflater's at once */

/* The first is a position's low byte, and the second is ahead of that by its high byte and one. */
static void set_marker_window(struct inflate_state *isal, bool second)
{
    uint8_t window[FV_DEFLATE_WINDOW];
    for (int position = 0; position < FV_DEFLATE_WINDOW; position++)
        window[position] = (uint8_t)(position + (second ? 1 + (position >> 8) : 0));
    isal_inflate_set_dict(isal, window, sizeof window);
}

static size_t position_of(uint8_t byte, uint8_t second_byte)
{
    return (size_t)((uint8_t)(second_byte - byte - 1) << 8 | byte) % FV_DEFLATE_WINDOW;
}

static void start_inflater(struct inflate_state *isal, const FvSlice *slice, const uint8_t *stream)
{
    isal_inflate_init(isal);
    uint32_t first = slice->first_bit / 8;
    isal->read_in = stream[first] >> slice->first_bit % 8;
    isal->read_in_length = (int)(8 - slice->first_bit % 8);
    isal->next_in = (uint8_t *)stream + first + 1;
    isal->avail_in = FV_DIV_UP(slice->end_bit, 8) - first - 1;
}

static bool fill(struct inflate_state *isal, uint8_t *buffer)
{
    isal->next_out = buffer;
    isal->avail_out = FV_SLICE_BUFFER_BYTES;
    return isal_inflate(isal) == ISAL_DECOMP_OK;
}

static bool ended_as_guessed(const struct inflate_state *isal, const FvSlice *slice)
{
    int unread = isal->read_in_length + 8 * (isal->tmp_in_size + (int)isal->avail_in);
    if (slice->is_last)
        return isal->block_state == ISAL_BLOCK_FINISH && unread < 8;
    return (isal->block_state == ISAL_BLOCK_NEW_HDR || isal->block_state == ISAL_BLOCK_HDR) &&
           unread == (int)(-slice->end_bit % 8);
}

bool fv_slice_inflate(FvSlice *slice, int index, const uint8_t *stream, FvSliceBuffers *buffers)
{
    struct inflate_state *isal = slice->inflaters;
    bool is_unresolved = index > 0;
    for (int i = 0; i <= is_unresolved; i++) {
        start_inflater(&isal[i], slice, stream);
        if (is_unresolved)
            set_marker_window(&isal[i], i);
    }
    for (slice->size = 0;;) {
        int taken = atomic_fetch_add(&buffers->taken, 1);
        if (taken >= buffers->capacity)
            return false;
        FvSliceBuffer *buffer = &buffers->buffers[taken];
        if (!fill(isal, buffer->bytes) || (is_unresolved && !fill(isal + 1, buffer->second_bytes)))
            return false;
        buffer->has_second = is_unresolved;
        buffer->slice = index;
        buffer->start = slice->size;
        buffer->size = FV_SLICE_BUFFER_BYTES - isal->avail_out;
        slice->size += buffer->size;
        if (buffer->size < FV_SLICE_BUFFER_BYTES)
            return ended_as_guessed(isal, slice);
        size_t window = FV_SLICE_BUFFER_BYTES - FV_DEFLATE_WINDOW;
        is_unresolved =
            is_unresolved &&
            memcmp(buffer->bytes + window, buffer->second_bytes + window, FV_DEFLATE_WINDOW) != 0;
    }
}

void fv_slice_resolve(const FvSliceBuffer *buffer, size_t first, size_t end, uint8_t *output)
{
    uint8_t *to = output + buffer->start;
    memcpy(to + first, buffer->bytes + first, end - first);
    for (size_t at = first; buffer->has_second && at < end; at += STRIDE) {
        if (end - at >= STRIDE &&
            memcmp(buffer->bytes + at, buffer->second_bytes + at, STRIDE) == 0)
            continue;
        for (size_t i = at; i < FV_MIN(at + STRIDE, end); i++) {
            uint8_t byte = buffer->bytes[i];
            uint8_t copied =
                (output - FV_DEFLATE_WINDOW)[position_of(byte, buffer->second_bytes[i])];
            to[i] = byte == buffer->second_bytes[i] ? byte : copied;
        }
    }
}
