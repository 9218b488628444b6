#include "codec/metadata.h"

#include <math.h>

#define MICROMETERS_PER_INCH 25400.0

static bool swaps_axes(int orientation)
{
    return orientation >= 5 && orientation <= 8;
}

FvImage fv_upright(FvImage stored, int orientation)
{
    FvImage view = swaps_axes(orientation) ? fv_transposed(stored) : stored;
    if (orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7)
        view = fv_flipped_x(view);
    if (orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8)
        view = fv_flipped_y(view);
    return view;
}

/* Either unit from the other. What is not a positive number becomes 0. */
static double inverse(double dpi_or_spacing)
{
    return dpi_or_spacing > 0 && isfinite(dpi_or_spacing) ? MICROMETERS_PER_INCH / dpi_or_spacing
                                                          : 0;
}

void fv_metadata_describe(const FvMetadata *metadata, FvDescription *description)
{
    description->spacing[FV_ALONG_X] = inverse(metadata->dpi_x);
    description->spacing[FV_ALONG_Y] = inverse(metadata->dpi_y);
    description->spacing[FV_ALONG_Z] = metadata->z_spacing;
    description->is_calibrated = metadata->is_calibrated;
    if (swaps_axes(metadata->orientation))
        fv_describe_transposition(description);
}

/* Every writer can store what passes. */
static bool is_plausible(double dpi)
{
    return dpi >= 0.5 && dpi <= 1e7;
}

FvMetadata fv_metadata_of(FvImage image, const FvDescription *description)
{
    FvMetadata metadata = {0};
    double dpi_x = inverse(description->spacing[FV_ALONG_X]);
    double dpi_y = inverse(description->spacing[FV_ALONG_Y]);
    bool is_in_place = image.kind == FV_PICTURE || image.kind == FV_LABELS;
    if (is_in_place && is_plausible(dpi_x) && is_plausible(dpi_y)) {
        metadata.dpi_x = dpi_x;
        metadata.dpi_y = dpi_y;
        metadata.z_spacing = description->spacing[FV_ALONG_Z];
        metadata.is_calibrated = description->is_calibrated;
    }
    return metadata;
}
