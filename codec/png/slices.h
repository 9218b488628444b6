/* Inflates a slice of a deflate stream, from a block in its middle, with a stock ISA-L.
 *
 * The 32 KiB before the slice are not known yet. So it is inflated twice, after two made-up windows
 * that differ at every place. A byte that comes out the same from both is right, and any other pair
 * names the place that it was copied from. Once a window's worth has agreed, one inflater will do.
 */
#pragma once

#include "backend/codec/deflate.h"

#include <isa-l/igzip_lib.h>
#include <stdatomic.h>

enum { FV_PAGE_BYTES = 128 << 10 };

/* A slice's size is not known beforehand, so its output takes page after page. */
typedef struct {
    uint8_t bytes[FV_PAGE_BYTES];
    uint8_t twins[FV_PAGE_BYTES]; /* what the second inflater made of them */
    bool has_twins;
    int slice;
    size_t start, size; /* within the slice */
    uint32_t adler;
} FvPage;

/* Any thread may take from it. */
typedef struct {
    FvPage *pages;
    int capacity;
    atomic_int taken; /* may count past the capacity */
} FvSlicePages;

typedef struct {
    uint32_t first_bit, end_bit;
    bool is_last;
    size_t offset, size; /* of its output */
    struct inflate_state inflaters[2];
} FvSlice;

/* Sets the slice's size. False unless a block ends just where the slice does. */
bool fv_slice_inflate(FvSlice *slice, int index, const uint8_t *stream, FvSlicePages *pages);

/* Puts a page's bytes from `first` to `end` in their place. `output` is where its slice begins, and
 * the window before that is in place. */
void fv_page_settle(const FvPage *page, size_t first, size_t end, uint8_t *output);
