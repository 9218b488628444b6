#include "codec/graph/pages.h"

#include "codec/buffer.h"
#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/text/encoding.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#define GZIP_MARK "\x1f\x8b"

typedef enum { PLAIN, GZIP, UTF16 } Wrapping;

struct FvPages {
    Wrapping wrapping;
    FvBytes file;    /* what is not unwrapped yet */
    FvBytes unread;  /* text that no page has had yet */
    bool is_whole;   /* no more will be added to that */
    uint8_t newline; /* 0 before the first page */
    size_t room;     /* how much more gzip may give */
    const char *encoding;
    struct inflate_state isal;
    uint8_t buffer[];
};

static void begin_member(FvPages *pages)
{
    isal_inflate_init(&pages->isal);
    pages->isal.crc_flag = ISAL_GZIP;
}

FvPages *fv_pages_open(FvBytes file, size_t max_unzipped, FvError *error)
{
    FvEncodedText text = fv_encoded_text(file);
    Wrapping wrapping = FV_HAS_MARK(file, 0, GZIP_MARK) ? GZIP : text.encoding ? UTF16 : PLAIN;
    FvPages *pages = malloc(sizeof *pages + (wrapping == PLAIN ? 0 : FV_UNWRAPPED_PAGE));
    if (!pages) {
        fv_out_of_memory(error);
        return NULL;
    }
    pages->wrapping = wrapping;
    pages->file = text.bytes;
    pages->is_whole = wrapping == PLAIN;
    pages->unread = pages->is_whole ? file : (FvBytes){0};
    pages->newline = 0;
    pages->room = max_unzipped;
    pages->encoding = text.encoding;
    begin_member(pages);
    return pages;
}

void fv_pages_close(FvPages *pages)
{
    free(pages);
}

/* These two add some text to `unread`, of at most `space` bytes. */
static bool unzip(FvPages *pages, uint8_t *to, size_t space, FvError *error)
{
    struct inflate_state *isal = &pages->isal;
    isal->next_in = (uint8_t *)pages->file.data;
    isal->avail_in = (uint32_t)FV_MIN(pages->file.size, FV_GIB);
    isal->next_out = to;
    isal->avail_out = (uint32_t)space;
    bool is_sound = isal_inflate(isal) == ISAL_DECOMP_OK;
    size_t made = space - isal->avail_out;
    pages->file = fv_bytes_from(pages->file, (size_t)(isal->next_in - pages->file.data));
    pages->unread.size += made;
    bool ended = isal->block_state == ISAL_BLOCK_FINISH;
    if (!is_sound || (!ended && !pages->file.size && made < space))
        return fv_fail(error, FV_UNUSABLE,
                       "The gzip file is damaged or cut short. Check it with gzip -t, and send it "
                       "with curl --data-binary.");
    if (made > pages->room)
        return fv_fail(error, FV_TOO_LARGE,
                       "The gzip file expands to more than the setting 'max-unzipped' allows. "
                       "Send a smaller graph, or raise that setting.");
    pages->room -= made;
    pages->is_whole = ended && !FV_HAS_MARK(pages->file, 0, GZIP_MARK);
    if (ended)
        begin_member(pages);
    return true;
}

static bool narrow(FvPages *pages, uint8_t *to, size_t space, FvError *error)
{
    FvEncodedText text = {pages->encoding, pages->file};
    pages->unread.size += fv_decode_text(&text, to, space, error);
    pages->file = text.bytes;
    pages->is_whole = pages->file.size == 0;
    return !fv_failed(error);
}

static bool refill(FvPages *pages, FvError *error)
{
    enum { LONGEST_CHARACTER = 4 };
    if (pages->unread.size)
        memmove(pages->buffer, pages->unread.data, pages->unread.size);
    pages->unread.data = pages->buffer;
    while (!pages->is_whole && FV_UNWRAPPED_PAGE - pages->unread.size >= LONGEST_CHARACTER) {
        size_t held = pages->unread.size;
        if (!(pages->wrapping == GZIP ? unzip : narrow)(pages, pages->buffer + held,
                                                        FV_UNWRAPPED_PAGE - held, error))
            return false;
    }
    return true;
}

static bool refuse_binary(FvBytes start, FvError *error)
{
    FvFormat picture = fv_sniff(start);
    if (picture != FV_FORMAT_DEFAULT && picture != FV_FORMAT_CSV)
        return fv_fail(error, FV_UNSUPPORTED,
                       "This file is %s, which is for /v1/run. A graph is text: an edge list, "
                       "Matrix Market or DIMACS.",
                       fv_format_info(picture)->title);
    return fv_fail(error, FV_UNSUPPORTED,
                   "The file is not text. Send an edge list, Matrix Market or DIMACS, plain or in "
                   "gzip; unpack tar, ZIP and other archives first.");
}

static bool begin_text(FvPages *pages, FvError *error)
{
    pages->unread = fv_encoded_text(pages->unread).bytes;
    FvBytes start = {pages->unread.data, FV_MIN(pages->unread.size, 64 * FV_KIB)};
    bool has_only_cr =
        start.size && memchr(start.data, '\r', start.size) && !memchr(start.data, '\n', start.size);
    pages->newline = has_only_cr ? '\r' : '\n';
    for (size_t i = 0; i < FV_MIN(start.size, 512); i++)
        if (start.data[i] < '\t')
            return fv_check_not_unmarked(start, error) && refuse_binary(start, error);
    return true;
}

FvBytes fv_pages_next(FvPages *pages, FvError *error)
{
    if (fv_failed(error) || (!pages->is_whole && !refill(pages, error)) ||
        (!pages->newline && !begin_text(pages, error)))
        return (FvBytes){0};
    FvBytes page = pages->unread;
    if (!pages->is_whole || page.size > FV_LONGEST_PAGE) {
        const uint8_t *last =
            memrchr(page.data, pages->newline, FV_MIN(page.size, FV_LONGEST_PAGE));
        page.size = last ? (size_t)(last + 1 - page.data) : 0;
        if (!last)
            fv_fail(error, FV_UNUSABLE,
                    "The file has a line of several megabytes. A graph has an edge on each line; "
                    "send it with curl --data-binary, which keeps the line ends.");
    }
    pages->unread = fv_bytes_from(pages->unread, page.size);
    return page;
}

uint8_t fv_pages_newline(const FvPages *pages)
{
    return pages->newline;
}
