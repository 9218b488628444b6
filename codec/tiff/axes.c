#include "codec/tiff/axes.h"

#include "codec/bytes.h"
#include "codec/tiff/description.h"
#include "codec/tiff/pages.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tiff.h>

enum { MOST_PLANES = 1 << 30 };

static int64_t count_of(const char *text)
{
    return *text ? FV_CLAMP(strtoll(text, NULL, 10), 0, MOST_PLANES) : 1;
}

static int64_t product_of(const int64_t *lengths, int count)
{
    int64_t product = 1;
    for (int i = 0; i < count; i++)
        product = FV_MIN(product * lengths[i], MOST_PLANES);
    return product;
}

static double seconds_of(const char *number, const char *unit)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},        {"s", 1},     {"sec", 1},   {"ms", 1e-3},
                 {"msec", 1e-3}, {"min", 60},  {"h", 3600},  {"hr", 3600},
                 {"hour", 3600}, {"us", 1e-6}, {"µs", 1e-6}, {"ns", 1e-9}};
    for (int i = 0; i < FV_COUNT(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return strtod(number, NULL) * units[i].seconds;
    return 0;
}

/* `order` has t, z and c in some order, the fastest first; `lengths` has them in that one. */
static void name_pages(FvTiffAxes *found, const char *order, const int64_t lengths[3])
{
    for (int i = 2; i >= 0; i--) {
        int64_t length = lengths[strchr("tzc", order[i]) - "tzc"];
        if (length == 1)
            continue;
        found->pages.axes = fv_with_axis(found->pages.axes, order[i]);
        found->pages.lengths[found->count++] = length;
    }
    found->plane_count = product_of(lengths, 3);
}

/* The text's first three letters if they are t, z and c, and else `usual`. */
static FvAxes order_of(const char *text, FvAxes usual)
{
    FvAxes order = {""};
    for (int i = 0; i < 3 && text[i] && strchr("tzcTZC", text[i]); i++)
        order = fv_with_axis(order, (char)tolower((unsigned char)text[i]));
    return fv_axis_count(order) == 3 ? order : usual;
}

/* ---- ImageJ ---- */

static FvTiffAxes read_imagej(FvBytes text, int page_count)
{
    FvTiffAxes found = {.describer = FV_BY_IMAGEJ};
    int64_t lengths[] = {count_of(fv_imagej_value(text, "frames").text),
                         count_of(fv_imagej_value(text, "slices").text),
                         count_of(fv_imagej_value(text, "channels").text)};
    int64_t images = count_of(fv_imagej_value(text, "images").text);
    if (product_of(lengths, 3) == 1)
        lengths[1] = images; /* as ImageJ opens such a file */
    name_pages(&found, order_of(fv_imagej_value(text, "order").text, (FvAxes){"czt"}).letters,
               lengths);
    if (found.plane_count > 1 && found.plane_count != (page_count > 1 ? page_count : images))
        found.stated = found.plane_count;
    found.interval =
        seconds_of(fv_imagej_value(text, "finterval").text, fv_imagej_value(text, "tunit").text);
    return found;
}

/* ---- OME-XML ---- */

typedef struct {
    FvTiffAxes found;
    int samples, page_count;
    int series;            /* from 1 */
    int64_t listed;        /* pages, by all series */
    int *position_of_page; /* or NULL */
    FvStack *named;        /* likewise */
    int channel_count;
} Ome;

static void on_pixels(Ome *ome, const char **attributes)
{
    int64_t lengths[] = {
        count_of(fv_xml_attribute(attributes, "SizeT", "")),
        count_of(fv_xml_attribute(attributes, "SizeZ", "")),
        FV_DIV_UP(count_of(fv_xml_attribute(attributes, "SizeC", "")), ome->samples)};
    const char *order = fv_xml_attribute(attributes, "DimensionOrder", "");
    name_pages(&ome->found, order_of(order + strspn(order, "XY"), (FvAxes){"czt"}).letters,
               lengths);
    ome->found.interval = seconds_of(fv_xml_attribute(attributes, "TimeIncrement", ""),
                                     fv_xml_attribute(attributes, "TimeIncrementUnit", ""));
}

/* It says that the planes from one on are the pages from another on. */
static void on_tiff_data(Ome *ome, const char **attributes)
{
    const FvStackShape *pages = &ome->found.pages;
    int64_t position = 0;
    for (int i = 0; i < ome->found.count; i++) {
        char name[] = {'F', 'i', 'r', 's', 't', (char)toupper(pages->axes.letters[i]), 0};
        position = FV_MIN(position * pages->lengths[i], MOST_PLANES) +
                   count_of(fv_xml_attribute(attributes, name, "0"));
    }
    const char *ifd = fv_xml_attribute(attributes, "IFD", NULL);
    int64_t page = ifd ? count_of(ifd) : 0;
    int64_t count = count_of(fv_xml_attribute(attributes, "PlaneCount", ifd ? "1" : "1000000000"));
    ome->listed += count;
    if (ome->found.series_count != ome->series)
        return;
    ome->found.first_page = (int)FV_MIN(page, ome->found.first_page);
    ome->found.is_shuffled |= page != position;
    for (; ome->position_of_page && count > 0 && FV_MAX(page, position) < ome->page_count &&
           ome->position_of_page[page] < 0;
         count--)
        ome->position_of_page[page++] = (int)position++;
}

static void on_element(void *context, const char *name, const char **attributes)
{
    Ome *ome = context;
    if (strcmp(name, "Pixels") == 0 && ++ome->found.series_count == ome->series)
        on_pixels(ome, attributes);
    else if (strcmp(name, "TiffData") == 0)
        on_tiff_data(ome, attributes);
    else if (strcmp(name, "Channel") == 0 && ome->found.series_count == ome->series && ome->named &&
             ome->channel_count < FV_MAX_CHANNELS)
        snprintf(ome->named->channel_names[ome->channel_count++], FV_MAX_CHANNEL_NAME, "%s",
                 fv_xml_attribute(attributes, "Name", ""));
}

static int sample_count(FvIfd page)
{
    return (int)FV_CLAMP(fv_ifd_number(fv_ifd_find(page, TIFFTAG_SAMPLESPERPIXEL), 0, 1), 1, 1024);
}

FvIfd fv_tiff_directory_of(FvBytes file, int page)
{
    FvPageIndex index = {0};
    if (page <= 0)
        return fv_ifd_next(fv_ifd_header(file));
    fv_tiff_find_page(file, page, &index);
    return fv_ifd_at(fv_ifd_header(file), index.offset);
}

/* How many channels are samples of one page, only the series' own first page tells. */
static Ome parse_ome(FvBytes file, Ome fresh)
{
    fresh.found = (FvTiffAxes){FV_BY_OME, .first_page = MOST_PLANES};
    Ome scout = {fresh.found, .samples = 1, .series = fresh.series};
    if (fresh.series > 1)
        fv_xml_parse(fv_tiff_description(file), on_element, &scout);
    fresh.samples =
        sample_count(fv_tiff_directory_of(file, fresh.series > 1 ? scout.found.first_page : 0));
    fv_xml_parse(fv_tiff_description(file), on_element, &fresh);
    return fresh;
}

/* Where the series list more pages than there are, some lie in other files. */
static FvTiffAxes read_ome(FvBytes file, int page_count, int series, FvStack *named)
{
    Ome ome = parse_ome(
        file, (Ome){.page_count = page_count, .series = FV_MAX(series, 1), .named = named});
    FvTiffAxes found = ome.found;
    bool is_one_of_several = found.series_count > 1 && series && ome.listed <= page_count &&
                             found.first_page < page_count && found.plane_count <= page_count;
    if (is_one_of_several)
        found.is_shuffled = true;
    else if (found.series_count > 1 || found.plane_count != page_count)
        found.stated = FV_MAX(found.plane_count, found.series_count > 1 ? ome.listed : 0);
    found.first_page = is_one_of_several ? found.first_page : 0;
    return found;
}

bool fv_tiff_order_pages(FvBytes file, int *position_of_page, int page_count, int series)
{
    bool *has_page = calloc((size_t)page_count, sizeof *has_page);
    memset(position_of_page, -1, (size_t)page_count * sizeof *position_of_page);
    Ome ome = parse_ome(file, (Ome){.page_count = page_count,
                                    .series = FV_MAX(series, 1),
                                    .position_of_page = position_of_page});
    int64_t left = ome.found.plane_count;
    for (int page = 0; has_page && page < page_count; page++) {
        int position = position_of_page[page];
        if (position < 0 || position >= ome.found.plane_count || has_page[position]) {
            position_of_page[page] = -1;
            continue;
        }
        has_page[position] = true;
        left--;
    }
    free(has_page);
    return left == 0;
}

/* ---- tifffile: {"shape": [3, 64, 64], "axes": "ZYX"} ---- */

/* The text's first `count` letters, or none unless each is another of these. */
static FvAxes axes_among(const char *text, int count, const char *letters)
{
    FvAxes axes = {""};
    for (int i = 0; i < count && text[i] && strchr(letters, text[i]); i++)
        axes = fv_with_axis(axes, (char)tolower(text[i]));
    return fv_axis_count(axes) == count ? axes : (FvAxes){""};
}

/* tifffile makes pages of any array's last axes, and colors of any axis of 3 or 4 beside them. */
static bool are_pages_images(const char *page_letters, int samples)
{
    return strncmp(page_letters, "YX", 2) == 0 || (page_letters[0] == 'C' && samples == 3);
}

static FvTiffAxes read_shaped(FvBytes text, FvIfd first, int page_count)
{
    FvTiffAxes found = {.describer = FV_BY_TIFFFILE};
    int64_t lengths[FV_MAX_AXES + 3];
    int count = 0;
    FvTextValue shape = fv_text_after(text, "{\"shape\": [", "]");
    for (char *at = shape.text; isdigit((unsigned char)*at) && count < FV_COUNT(lengths);
         at += strspn(at, "0123456789"), at += strspn(at, ", "))
        lengths[count++] = count_of(at);
    int samples = sample_count(first);
    found.count = count - 2 - (samples > 1);
    if (found.count < (samples > 1 ? 0 : 1) || found.count > 3)
        return (FvTiffAxes){0};
    memcpy(found.pages.lengths, lengths, found.count * sizeof *lengths);
    found.plane_count = product_of(lengths, found.count);
    bool is_folded = page_count == 1 && fv_text_after(text, "\"truncated\": ", ",}").text[0] == 't';
    if (found.plane_count != page_count && !is_folded)
        return (FvTiffAxes){0};

    FvTextValue letters = fv_text_after(text, "\"axes\": \"", "\"");
    FvAxes all = axes_among(letters.text, count, "TZCYX");
    bool needs_all =
        fv_axis_count(all) > 0 && !are_pages_images(letters.text + found.count, samples);
    found.pages.axes = needs_all ? all : axes_among(letters.text, found.count, "TZC");
    return found.count == 0 && letters.is_found && !needs_all ? (FvTiffAxes){0} : found;
}

FvTiffAxes fv_tiff_read_axes(FvBytes file, int page_count, int series, FvStack *named)
{
    FvBytes text = fv_tiff_description(file);
    FvTiffAxes found = {0};
    if (FV_HAS_MARK(text, 0, FV_IMAGEJ_MARK))
        found = read_imagej(text, page_count);
    else if (FV_HAS_MARK(text, 0, "{"))
        found = read_shaped(text, fv_ifd_next(fv_ifd_header(file)), page_count);
    else if ((page_count > 1 || series) && fv_text_after(text, "DimensionOrder", "=").is_found)
        found = read_ome(file, page_count, series, named);
    if ((found.count > 0 || found.is_shuffled || fv_axis_count(found.pages.axes) > 0) &&
        found.plane_count > 0 && !found.stated)
        return found;
    return (FvTiffAxes){
        found.describer,           .count = page_count > 1, .pages.lengths = {page_count},
        .plane_count = page_count, .stated = found.stated,  .series_count = found.series_count};
}
