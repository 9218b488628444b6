#include "codec/gzip.h"

#include "codec/bytes.h"

void fv_gzip_begin(FvGzip *gzip, FvBytes file)
{
    gzip->rest = file;
    gzip->has_ended = !FV_HAS_MARK(file, 0, FV_GZIP_MARK);
    isal_inflate_init(&gzip->isal);
    gzip->isal.crc_flag = ISAL_GZIP;
}

bool fv_gzip_read(FvGzip *gzip, uint8_t *to, size_t room, size_t *size)
{
    struct inflate_state *isal = &gzip->isal;
    isal->next_in = (uint8_t *)gzip->rest.data;
    isal->avail_in = (uint32_t)FV_MIN(gzip->rest.size, FV_GIB);
    isal->next_out = to;
    isal->avail_out = (uint32_t)room;
    bool is_intact = isal_inflate(isal) == ISAL_DECOMP_OK;
    *size = room - isal->avail_out;
    gzip->rest = fv_bytes_from(gzip->rest, (size_t)(isal->next_in - gzip->rest.data));
    if (isal->block_state != ISAL_BLOCK_FINISH)
        return is_intact && (gzip->rest.size > 0 || *size == room);
    fv_gzip_begin(gzip, gzip->rest);
    return is_intact;
}
