/* Inflates a slice of a deflate stream, from a block in its middle, with a stock ISA-L.
 *
 * The 32 KiB before the slice are not known yet. So it is inflated twice, after two made-up windows
 * that differ at every position. A byte that comes out the same from both is right, and any other
 * pair names the position that it was copied from. Once a window's worth has agreed, one inflater
 * will do.
 */
#pragma once

#include "backend/codec/deflate.h"

#include <isa-l/igzip_lib.h>
#include <stdatomic.h>

enum { FV_SLICE_BUFFER_BYTES = 128 << 10 };

/* A slice's size is not known beforehand, so its output takes buffer after buffer. */
typedef struct {
    uint8_t bytes[FV_SLICE_BUFFER_BYTES];
    uint8_t second_bytes[FV_SLICE_BUFFER_BYTES]; /* what the second inflater made of them */
    bool has_second;
    int slice;
    size_t start, size; /* within the slice */
    uint32_t adler;
} FvSliceBuffer;

/* Any thread may take from it. */
typedef struct {
    FvSliceBuffer *buffers;
    int capacity;
    atomic_int taken; /* may count past the capacity */
} FvSliceBuffers;

typedef struct {
    uint32_t first_bit, end_bit;
    bool is_last;
    size_t offset, size; /* of its output */
    struct inflate_state inflaters[2];
} FvSlice;

/* Sets the slice's size. False unless a block ends just where the slice does. */
bool fv_slice_inflate(FvSlice *slice, int index, const uint8_t *stream, FvSliceBuffers *buffers);

/* Puts a buffer's bytes from `first` to `end` into the output. `output` is where its slice begins,
 * and the window before that is resolved. */
void fv_slice_resolve(const FvSliceBuffer *buffer, size_t first, size_t end, uint8_t *output);
