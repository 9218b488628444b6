#include "codec/tiff/predictors.h"

#include "codec/bytes.h"

/* Each channel's sum stays in a register, which is several times faster than one pass would be. */
#define ACCUMULATE(Type, row, count, step)                  \
    for (size_t first = 0; first < (step); first++) {       \
        Type sum = 0;                                       \
        for (size_t i = first; i < (count); i += (step))    \
            ((Type *)(row))[i] = sum += ((Type *)(row))[i]; \
    }

static void accumulate(void *row, size_t count, size_t step, int sample_bytes)
{
    if (sample_bytes == 1)
        ACCUMULATE(uint8_t, row, count, step)
    else if (sample_bytes == 2)
        ACCUMULATE(uint16_t, row, count, step)
    else if (sample_bytes == 4)
        ACCUMULATE(uint32_t, row, count, step)
    else
        ACCUMULATE(uint64_t, row, count, step)
}

static void swap_bytes(void *row, size_t count, int sample_bytes)
{
    for (size_t i = 0; sample_bytes == 2 && i < count; i++)
        ((uint16_t *)row)[i] = __builtin_bswap16(((uint16_t *)row)[i]);
    for (size_t i = 0; sample_bytes == 4 && i < count; i++)
        ((uint32_t *)row)[i] = __builtin_bswap32(((uint32_t *)row)[i]);
    for (size_t i = 0; sample_bytes == 8 && i < count; i++)
        ((uint64_t *)row)[i] = __builtin_bswap64(((uint64_t *)row)[i]);
}

/* The most significant bytes come first, whatever the file's byte order. */
static void interleave_bytes(uint8_t *row, const uint8_t *sorted, size_t count, size_t sample_bytes)
{
    for (size_t rank = 0; rank < sample_bytes; rank++) {
        uint8_t *bytes = row + (FV_HOST_IS_BIG_ENDIAN ? rank : sample_bytes - 1 - rank);
        for (size_t i = 0; i < count; i++)
            bytes[i * sample_bytes] = sorted[rank * count + i];
    }
}

void fv_tiff_restore_row(uint8_t *row, uint8_t *spare, FvTiffCoding coding)
{
    size_t step = (size_t)coding.channels, count = (size_t)coding.width * step;
    if (coding.predictor == FV_TIFF_FLOATING_POINT) {
        size_t size = fv_tiff_row_bytes(coding);
        accumulate(memcpy(spare, row, size), size, step, 1);
        interleave_bytes(row, spare, count, (size_t)coding.sample_bytes);
        return;
    }
    if (coding.big_endian != FV_HOST_IS_BIG_ENDIAN)
        swap_bytes(row, count, coding.sample_bytes);
    if (coding.predictor == FV_TIFF_HORIZONTAL)
        accumulate(row, count, step, coding.sample_bytes);
}

void fv_tiff_difference(FvImage rows)
{
    size_t step = (size_t)rows.channels, count = (size_t)rows.width * step;
    for (int y = 0; y < rows.height; y++) {
        void *row = fv_window(rows, 0, y, rows.width, 1).data;
        for (size_t i = count; rows.type == FV_U8 && i-- > step;)
            ((uint8_t *)row)[i] -= ((uint8_t *)row)[i - step];
        for (size_t i = count; rows.type == FV_U16 && i-- > step;)
            ((uint16_t *)row)[i] -= ((uint16_t *)row)[i - step];
    }
}
