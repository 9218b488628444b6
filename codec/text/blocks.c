#include "codec/text/blocks.h"

#include "codec/bytes.h"
#include "codec/gzip.h"
#include "codec/text/encoding.h"

#include <stdlib.h>

struct FvTextBlocks {
    FvEncodedText file; /* what is not decoded yet */
    FvBytes unread;     /* text that no block has had yet */
    bool is_whole;      /* no more will be added to that */
    bool has_mark;      /* a byte order mark may still come out of gzip */
    size_t room;        /* how much more gzip may give */
    FvGzip gzip;
    uint8_t buffer[];
};

FvTextBlocks *fv_blocks_open(FvBytes file, size_t max_unzipped, FvError *error)
{
    FvEncodedText text = fv_encoded_text(file);
    bool is_gzip = FV_HAS_MARK(file, 0, FV_GZIP_MARK), is_plain = !is_gzip && !text.encoding;
    FvTextBlocks *blocks = malloc(sizeof *blocks + (is_plain ? 0 : FV_DECODED_BLOCK));
    if (!blocks) {
        fv_out_of_memory(error);
        return NULL;
    }
    blocks->file = text;
    blocks->is_whole = is_plain;
    blocks->has_mark = is_gzip;
    blocks->unread = is_plain ? text.bytes : (FvBytes){0};
    blocks->room = max_unzipped;
    fv_gzip_begin(&blocks->gzip, file);
    return blocks;
}

void fv_blocks_close(FvTextBlocks *blocks)
{
    free(blocks);
}

static void unzip(FvTextBlocks *blocks, uint8_t *to, size_t space, FvError *error)
{
    size_t made;
    if (!fv_gzip_read(&blocks->gzip, to, space, &made))
        fv_fail(error, FV_UNUSABLE,
                "The gzip file is damaged or cut short. Check it with gzip -t, and send it with "
                "curl --data-binary.");
    if (made > blocks->room)
        fv_fail(error, FV_TOO_LARGE,
                "The gzip file expands to more than the setting 'max-unzipped' allows. Send a "
                "smaller file, or raise that setting.");
    blocks->room -= made;
    blocks->unread.size += made;
    blocks->is_whole = blocks->gzip.has_ended;
}

static void refill(FvTextBlocks *blocks, FvError *error)
{
    enum { LONGEST_CHARACTER = 4 };
    FvBytes *unread = &blocks->unread;
    if (unread->size)
        memmove(blocks->buffer, unread->data, unread->size);
    unread->data = blocks->buffer;
    while (!blocks->is_whole && !fv_failed(error) &&
           unread->size + LONGEST_CHARACTER <= FV_DECODED_BLOCK) {
        uint8_t *to = blocks->buffer + unread->size;
        if (!blocks->file.encoding) {
            unzip(blocks, to, FV_DECODED_BLOCK - unread->size, error);
            continue;
        }
        unread->size += fv_decode_text(&blocks->file, to, FV_DECODED_BLOCK - unread->size, error);
        blocks->is_whole = blocks->file.bytes.size == 0;
    }
    if (blocks->has_mark)
        *unread = fv_encoded_text(*unread).bytes;
    blocks->has_mark = false;
}

FvBytes fv_blocks_next(FvTextBlocks *blocks, FvError *error)
{
    if (!fv_failed(error) && !blocks->is_whole)
        refill(blocks, error);
    if (fv_failed(error))
        return (FvBytes){0};
    FvBytes block = blocks->unread;
    if (!blocks->is_whole || block.size > FV_LONGEST_BLOCK) {
        /* A CR at the very end may be half of a CRLF. */
        size_t size = FV_MIN(block.size, FV_LONGEST_BLOCK);
        const uint8_t *last = memrchr(block.data, '\n', size);
        last = last ? last : memrchr(block.data, '\r', size - 1);
        block.size = last ? (size_t)(last + 1 - block.data) : 0;
        if (!last)
            fv_fail(error, FV_UNUSABLE,
                    "The file has a line of several megabytes. Send it with curl --data-binary, "
                    "which keeps the line ends.");
    }
    blocks->unread = fv_bytes_from(blocks->unread, block.size);
    return block;
}
