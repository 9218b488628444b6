#include "codec/metadata/metadata.h"

#include <math.h>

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
    return dpi_or_spacing > 0 && isfinite(dpi_or_spacing) ? FV_MICROMETERS_PER_INCH / dpi_or_spacing
                                                          : 0;
}

void fv_metadata_describe(const FvMetadata *metadata, FvDescription *description)
{
    description->spacing[FV_ALONG_X] = inverse(metadata->dpi_x);
    description->spacing[FV_ALONG_Y] = inverse(metadata->dpi_y);
    description->spacing[FV_ALONG_Z] = metadata->z_spacing;
    description->is_calibrated = metadata->is_calibrated;
    description->rate = metadata->rate;
    description->has_spares = metadata->has_spares;
    description->axes = metadata->stack.axes;
    if (swaps_axes(metadata->orientation))
        fv_describe_transposition(description);
}

bool fv_resolution_fits(const FvMetadata *metadata, double inches_per_unit, double most)
{
    for (int axis = 0; axis < 2; axis++) {
        double dots = (axis ? metadata->dpi_y : metadata->dpi_x) * inches_per_unit;
        if (!(dots >= 0.5 && dots <= most) ||
            (metadata->is_calibrated && fabs(round(dots) - dots) > 0.005 * dots))
            return false;
    }
    return true;
}

/* From 1,000 km to a femtometer. A writer leaves out what its format cannot say. */
static bool is_plausible(double dpi)
{
    return dpi >= 2.5e-8 && dpi <= 2.6e13;
}

FvMetadata fv_metadata_of(FvImage image, const FvDescription *description)
{
    FvMetadata metadata = {.has_spares = description->has_spares && fv_color_count(image) > 3};
    metadata.rate = description->rate;
    double dpi_x = inverse(description->spacing[FV_ALONG_X]);
    double dpi_y = inverse(description->spacing[FV_ALONG_Y]);
    bool is_spatial = image.kind == FV_IMAGE_2D || image.kind == FV_LABELS;
    if (is_spatial && is_plausible(dpi_x) && is_plausible(dpi_y)) {
        metadata.dpi_x = dpi_x;
        metadata.dpi_y = dpi_y;
        metadata.z_spacing = description->spacing[FV_ALONG_Z];
        metadata.is_calibrated = description->is_calibrated;
    }
    return metadata;
}
