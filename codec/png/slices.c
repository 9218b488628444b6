#include "codec/png/slices.h"

#include <string.h>

enum { STRIDE = 16 }; /* bytes that are compared with their twins at once */

/* The first is a place's low byte, and the second is ahead of that by its high byte and one. */
static void make_up_window(struct inflate_state *isal, bool second)
{
    uint8_t window[FV_DEFLATE_WINDOW];
    for (int place = 0; place < FV_DEFLATE_WINDOW; place++)
        window[place] = (uint8_t)(place + (second ? 1 + (place >> 8) : 0));
    isal_inflate_set_dict(isal, window, sizeof window);
}

static size_t place_of(uint8_t byte, uint8_t twin)
{
    return (size_t)((uint8_t)(twin - byte - 1) << 8 | byte) % FV_DEFLATE_WINDOW;
}

static void aim(struct inflate_state *isal, const FvSlice *slice, const uint8_t *stream)
{
    isal_inflate_init(isal);
    uint32_t first = slice->first_bit / 8;
    isal->read_in = stream[first] >> slice->first_bit % 8;
    isal->read_in_length = (int)(8 - slice->first_bit % 8);
    isal->next_in = (uint8_t *)stream + first + 1;
    isal->avail_in = FV_DIV_UP(slice->end_bit, 8) - first - 1;
}

static bool fill(struct inflate_state *isal, uint8_t *page)
{
    isal->next_out = page;
    isal->avail_out = FV_PAGE_BYTES;
    return isal_inflate(isal) == ISAL_DECOMP_OK;
}

static bool ended_in_place(const struct inflate_state *isal, const FvSlice *slice)
{
    int unread = isal->read_in_length + 8 * (isal->tmp_in_size + (int)isal->avail_in);
    if (slice->is_last)
        return isal->block_state == ISAL_BLOCK_FINISH && unread < 8;
    return (isal->block_state == ISAL_BLOCK_NEW_HDR || isal->block_state == ISAL_BLOCK_HDR) &&
           unread == (int)(-slice->end_bit % 8);
}

bool fv_slice_inflate(FvSlice *slice, int index, const uint8_t *stream, FvSlicePages *pages)
{
    struct inflate_state *isal = slice->inflaters;
    bool in_doubt = index > 0;
    for (int i = 0; i <= in_doubt; i++) {
        aim(&isal[i], slice, stream);
        if (in_doubt)
            make_up_window(&isal[i], i);
    }
    for (slice->size = 0;;) {
        int taken = atomic_fetch_add(&pages->taken, 1);
        if (taken >= pages->capacity)
            return false;
        FvPage *page = &pages->pages[taken];
        if (!fill(isal, page->bytes) || (in_doubt && !fill(isal + 1, page->twins)))
            return false;
        page->has_twins = in_doubt;
        page->slice = index;
        page->start = slice->size;
        page->size = FV_PAGE_BYTES - isal->avail_out;
        slice->size += page->size;
        if (page->size < FV_PAGE_BYTES)
            return ended_in_place(isal, slice);
        size_t window = FV_PAGE_BYTES - FV_DEFLATE_WINDOW;
        in_doubt =
            in_doubt && memcmp(page->bytes + window, page->twins + window, FV_DEFLATE_WINDOW) != 0;
    }
}

void fv_page_settle(const FvPage *page, size_t first, size_t end, uint8_t *output)
{
    uint8_t *to = output + page->start;
    memcpy(to + first, page->bytes + first, end - first);
    for (size_t at = first; page->has_twins && at < end; at += STRIDE) {
        if (end - at >= STRIDE && memcmp(page->bytes + at, page->twins + at, STRIDE) == 0)
            continue;
        for (size_t i = at; i < FV_MIN(at + STRIDE, end); i++) {
            uint8_t byte = page->bytes[i];
            uint8_t copied = (output - FV_DEFLATE_WINDOW)[place_of(byte, page->twins[i])];
            to[i] = byte == page->twins[i] ? byte : copied;
        }
    }
}
