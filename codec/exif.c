/* The few tags that we want from an EXIF block, which is a small TIFF file. */
#include "codec/bytes.h"
#include "codec/metadata.h"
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
