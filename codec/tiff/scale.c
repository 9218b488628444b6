#include "codec/tiff/scale.h"

#include "codec/bytes.h"
#include "codec/tiff/description.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <tiff.h>

/* What a description says. Lengths are in micrometers, or 0. */
typedef struct {
    double unit[2];                  /* ImageJ's, of the resolution along x and y */
    double spacing[FV_SPATIAL_AXES]; /* OME's, and ImageJ's along z */
    double end_page;                 /* the first to which this may not apply */
} Scale;

/* 0 for "pixel", and for what is not known. ImageJ escapes its µ and Å, or writes Latin-1. */
static double micrometers_in(const char *unit)
{
    static const struct {
        double micrometers;
        const char *names[10];
    } units[] = {
        {1e-6, {"pm"}},
        {1e-4, {"Å", "\xe2\x84\xab", "\xc5", "\\u00C5", "\\u212B", "angstrom"}},
        {1e-3, {"nm", "nanometer", "nanometers"}},
        {1, {"µm", "μm", "\xb5m", "\\u00B5m", "\\u03BCm", "um", "micron", "microns", "micrometer"}},
        {1e3, {"mm", "millimeter"}},
        {1e4, {"cm", "centimeter"}},
        {FV_MICROMETERS_PER_INCH, {"in", "inch", "inches"}},
        {1e5, {"dm"}},
        {12 * FV_MICROMETERS_PER_INCH, {"ft"}},
        {1e6, {"m", "meter", "meters"}},
        {1e9, {"km", "kilometer"}},
    };
    for (int i = 0; i < FV_COUNT(units); i++)
        for (const char *const *name = units[i].names; *name; name++)
            if (strlen(*name) > 2 ? strcasecmp(unit, *name) == 0 : strcmp(unit, *name) == 0)
                return units[i].micrometers;
    return 0;
}

static double length_of(const char *number, double unit)
{
    double length = fabs(strtod(number, NULL)) * unit;
    return isfinite(length) ? length : 0;
}

/* ---- ImageJ: lines of KEY=VALUE ---- */

static Scale read_imagej(FvBytes text)
{
    FvTextValue unit = fv_imagej_value(text, "unit"), spacing = fv_imagej_value(text, "spacing");
    FvTextValue y_unit = fv_imagej_value(text, "yunit"), z_unit = fv_imagej_value(text, "zunit");
    if (!spacing.is_found && fv_imagej_value(text, "slices").is_found)
        strcpy(spacing.text, "1"); /* which ImageJ leaves unsaid */
    return (Scale){
        .unit = {micrometers_in(unit.text), micrometers_in(*y_unit.text ? y_unit.text : unit.text)},
        .spacing[FV_ALONG_Z] =
            length_of(spacing.text, micrometers_in(*z_unit.text ? z_unit.text : unit.text)),
        .end_page = INFINITY,
    };
}

/* ---- OME-XML: each Pixels element has a scale, and its TiffData elements list its pages ---- */

typedef struct {
    int page;
    int pixels_count;
    double spacing[FV_SPATIAL_AXES]; /* of the latest Pixels */
    bool varies, is_found;
    Scale scale; /* the page's, or else the first */
} Ome;

static bool has_spacing(const Scale *scale, const double *spacing)
{
    return scale->spacing[0] == spacing[0] && scale->spacing[1] == spacing[1] &&
           scale->spacing[2] == spacing[2];
}

static void on_pixels(Ome *ome, const char **attributes)
{
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++) {
        char size[16], unit[24];
        snprintf(size, sizeof size, "PhysicalSize%c", "XYZ"[axis]);
        snprintf(unit, sizeof unit, "%sUnit", size);
        ome->spacing[axis] = length_of(fv_xml_attribute(attributes, size, ""),
                                       micrometers_in(fv_xml_attribute(attributes, unit, "µm")));
    }
    if (ome->pixels_count++ == 0)
        memcpy(ome->scale.spacing, ome->spacing, sizeof ome->spacing);
    ome->varies |= !has_spacing(&ome->scale, ome->spacing);
}

static void on_tiff_data(Ome *ome, const char **attributes)
{
    const char *ifd = fv_xml_attribute(attributes, "IFD", NULL);
    double first = ifd ? strtod(ifd, NULL) : 0;
    double end =
        first + strtod(fv_xml_attribute(attributes, "PlaneCount", ifd ? "1" : "inf"), NULL);
    if (!ome->is_found && first <= ome->page && ome->page < end) {
        ome->is_found = true;
        memcpy(ome->scale.spacing, ome->spacing, sizeof ome->spacing);
        ome->scale.end_page = end;
    } else if (ome->is_found && first == ome->scale.end_page &&
               has_spacing(&ome->scale, ome->spacing)) {
        ome->scale.end_page = end;
    }
}

static void on_element(void *context, const char *name, const char **attributes)
{
    if (strcmp(name, "Pixels") == 0)
        on_pixels(context, attributes);
    else if (strcmp(name, "TiffData") == 0)
        on_tiff_data(context, attributes);
}

static Scale read_ome(FvBytes xml, int page)
{
    Ome ome = {.page = page};
    fv_xml_parse(xml, on_element, &ome);
    if (!ome.varies)
        ome.scale.end_page = INFINITY;
    return ome.varies && !ome.is_found ? (Scale){0} : ome.scale;
}

static Scale read_description(FvBytes file, int page)
{
    FvBytes text = fv_tiff_description(file);
    if (FV_HAS_MARK(text, 0, FV_IMAGEJ_MARK))
        return read_imagej(text);
    if (fv_text_after(text, "PhysicalSize", "").is_found)
        return read_ome(text, page);
    return (Scale){.end_page = INFINITY};
}

/* As in ImageJ, its unit overrules the tag's, unless it is micrometers beside centimeters. */
static double resolution_unit(FvIfd page, double imagej_unit)
{
    double tag = fv_ifd_number(fv_ifd_find(page, TIFFTAG_RESOLUTIONUNIT), 0, RESUNIT_INCH);
    if (imagej_unit > 0 && !(imagej_unit == 1 && tag == RESUNIT_CENTIMETER))
        return imagej_unit;
    return tag == RESUNIT_INCH ? FV_MICROMETERS_PER_INCH : tag == RESUNIT_CENTIMETER ? 1e4 : 0;
}

void fv_tiff_read_scale(FvIfd page, FvPageIndex *index, FvMetadata *metadata)
{
    Scale scale;
    _Static_assert(sizeof scale <= sizeof index->memo, "The memo holds a scale");
    memcpy(&scale, index->memo, sizeof scale);
    if (!(index->page < scale.end_page))
        scale = read_description(page.file, index->page);
    memcpy(index->memo, &scale, sizeof scale);

    bool is_ome = scale.spacing[FV_ALONG_X] > 0 && scale.spacing[FV_ALONG_Y] > 0;
    double dpi[2];
    for (int axis = 0; axis < 2; axis++) {
        double unit = resolution_unit(page, scale.unit[axis]);
        double per_unit = fv_ifd_number(fv_ifd_find(page, TIFFTAG_XRESOLUTION + axis), 0, 0);
        dpi[axis] = is_ome     ? FV_MICROMETERS_PER_INCH / scale.spacing[axis]
                    : unit > 0 ? per_unit * (FV_MICROMETERS_PER_INCH / unit)
                               : 0;
    }
    metadata->dpi_x = dpi[0];
    metadata->dpi_y = dpi[1];
    metadata->z_spacing = scale.spacing[FV_ALONG_Z];
    /* ImageJ gives inches to any file that had a print's resolution. */
    metadata->is_calibrated =
        is_ome || (dpi[0] > 0 && scale.unit[0] > 0 && scale.unit[0] != FV_MICROMETERS_PER_INCH);
}
