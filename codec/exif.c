/* The few tags that we want from an EXIF block, which is a small TIFF file. */
#include "codec/bytes.h"
#include "codec/metadata.h"

enum { ORIENTATION = 0x112, X_RESOLUTION = 0x11a, Y_RESOLUTION = 0x11b, RESOLUTION_UNIT = 0x128 };
enum { TYPE_LONG = 4, TYPE_RATIONAL = 5 };
enum { UNIT_INCH = 2, UNIT_CENTIMETER = 3 };
enum { ENTRY_BYTES = 12, ENTRY_TYPE_AT = 2, ENTRY_VALUE_AT = 8 };

typedef struct {
    FvBytes bytes;
    bool big_endian;
} Block;

static uint32_t read16(Block block, size_t at)
{
    return (uint32_t)fv_number_at(block.bytes, at, 2, block.big_endian);
}

static uint32_t read32(Block block, size_t at)
{
    return (uint32_t)fv_number_at(block.bytes, at, 4, block.big_endian);
}

static double read_value(Block block, size_t entry)
{
    uint32_t type = read16(block, entry + ENTRY_TYPE_AT);
    size_t at = entry + ENTRY_VALUE_AT;
    if (type != TYPE_RATIONAL)
        return type == TYPE_LONG ? read32(block, at) : read16(block, at);
    size_t fraction = read32(block, at);
    uint32_t denominator = read32(block, fraction + 4);
    return denominator ? (double)read32(block, fraction) / denominator : 0;
}

/* From the first directory, which describes the main picture. */
static double find(Block block, uint32_t tag, double otherwise)
{
    size_t directory = read32(block, 4);
    size_t count = read16(block, directory);
    for (size_t i = 0; i < count; i++) {
        size_t entry = directory + 2 + i * ENTRY_BYTES;
        if (read16(block, entry) == tag)
            return read_value(block, entry);
    }
    return otherwise;
}

void fv_exif_read(FvBytes exif, FvMetadata *metadata)
{
    if (FV_HAS_MARK(exif, 0, "Exif\0\0"))
        exif = fv_bytes_from(exif, 6);
    Block block = {exif, FV_HAS_MARK(exif, 0, "MM\0*")};
    if (!block.big_endian && !FV_HAS_MARK(exif, 0, "II*\0"))
        return;

    double orientation = find(block, ORIENTATION, 0);
    if (orientation >= 1 && orientation <= 8)
        metadata->orientation = (int)orientation;

    double unit = find(block, RESOLUTION_UNIT, UNIT_INCH);
    if (metadata->dpi_x == 0 && (unit == UNIT_INCH || unit == UNIT_CENTIMETER)) {
        double units_per_inch = unit == UNIT_INCH ? 1 : FV_CENTIMETERS_PER_INCH;
        metadata->dpi_x = find(block, X_RESOLUTION, 0) * units_per_inch;
        metadata->dpi_y = find(block, Y_RESOLUTION, 0) * units_per_inch;
    }
}
