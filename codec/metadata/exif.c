/* The few tags that we want from an EXIF block, which is a small TIFF file. */
#include "codec/bytes.h"
#include "codec/metadata/metadata.h"
#include "codec/tiff/ifd.h"

#include <tiff.h>

static double find(FvIfd ifd, int tag, double otherwise)
{
    return fv_ifd_number(fv_ifd_find(ifd, tag), 0, otherwise);
}

void fv_exif_read(FvBytes exif, FvMetadata *metadata)
{
    if (FV_HAS_MARK(exif, 0, "Exif\0\0"))
        exif = fv_bytes_from(exif, 6);
    if (!FV_HAS_MARK(exif, 0, "MM\0*") && !FV_HAS_MARK(exif, 0, "II*\0"))
        return;
    FvIfd ifd = fv_ifd_next(fv_ifd_header(exif)); /* the first describes the main image */

    double orientation = find(ifd, TIFFTAG_ORIENTATION, 0);
    if (orientation >= 1 && orientation <= 8)
        metadata->orientation = (int)orientation;

    double unit = find(ifd, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    if (metadata->dpi_x == 0 && (unit == RESUNIT_INCH || unit == RESUNIT_CENTIMETER)) {
        double units_per_inch = unit == RESUNIT_INCH ? 1 : FV_CENTIMETERS_PER_INCH;
        metadata->dpi_x = find(ifd, TIFFTAG_XRESOLUTION, 0) * units_per_inch;
        metadata->dpi_y = find(ifd, TIFFTAG_YRESOLUTION, 0) * units_per_inch;
    }
}

FvBytes fv_exif_write(const FvCredits *credits, uint8_t room[FV_MAX_EXIF])
{
    enum { ENTRY_BYTES = 12, OFFSET_BYTES = 4 };
    const char *texts[] = {credits->creator, credits->copyright};
    const size_t tags[] = {TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT}, count = !!*texts[0] + !!*texts[1];
    if (count == 0)
        return (FvBytes){0};
    memset(room, 0, FV_MAX_EXIF);
    uint8_t *entry = fv_put_le(mempcpy(room, "II*\0\10\0\0\0", 8), count, 2);
    uint8_t *end = entry + count * ENTRY_BYTES + OFFSET_BYTES;
    for (int i = 0; i < 2; i++) {
        size_t size = strlen(texts[i]) + 1;
        if (size == 1)
            continue;
        uint8_t *value = fv_put_le(fv_put_le(fv_put_le(entry, tags[i], 2), TIFF_ASCII, 2), size, 4);
        entry += ENTRY_BYTES;
        if (size > OFFSET_BYTES)
            fv_put_le(value, (size_t)(end - room), OFFSET_BYTES);
        memcpy(size > OFFSET_BYTES ? end : value, texts[i], size);
        end += size > OFFSET_BYTES ? size + size % 2 : 0;
    }
    return (FvBytes){room, (size_t)(end - room)};
}
