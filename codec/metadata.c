#include "codec/metadata.h"

#include "codec/bytes.h"

enum { PROFILE_HEADER_BYTES = 128, PROFILE_SPACE_AT = 16, PROFILE_SIGNATURE_AT = 36 };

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

static bool describes(FvBytes profile, FvImage image)
{
    if (image.kind != FV_PICTURE || profile.size < PROFILE_HEADER_BYTES ||
        profile.size > FV_MAX_PROFILE_BYTES || !FV_HAS_MARK(profile, PROFILE_SIGNATURE_AT, "acsp"))
        return false;
    int colors = fv_color_count(image);
    return (colors == 3 && FV_HAS_MARK(profile, PROFILE_SPACE_AT, "RGB ")) ||
           (colors == 1 && FV_HAS_MARK(profile, PROFILE_SPACE_AT, "GRAY"));
}

/* Also false for NaN. Every writer can store what passes. */
static bool is_plausible(double dpi)
{
    return dpi >= 0.5 && dpi <= 1e7;
}

FvMetadata fv_metadata_inherit(const FvMetadata *input, FvLineage lineage, FvImage result)
{
    FvMetadata output = {0};
    if (!lineage.recolored && describes(input->profile, result))
        output.profile = input->profile;

    bool swapped = swaps_axes(input->orientation) != lineage.transposed;
    double dpi_x = (swapped ? input->dpi_y : input->dpi_x) * lineage.scale_x;
    double dpi_y = (swapped ? input->dpi_x : input->dpi_y) * lineage.scale_y;
    bool is_in_place = result.kind == FV_PICTURE || result.kind == FV_LABELS;
    if (is_in_place && is_plausible(dpi_x) && is_plausible(dpi_y)) {
        output.dpi_x = dpi_x;
        output.dpi_y = dpi_y;
    }
    return output;
}
