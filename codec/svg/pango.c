/* Sets text with Pango, which librsvg depends on, so its handle finds these functions too. */
#include "codec/format.h"
#include "codec/typeset.h"
#include "core/library.h"

#include <pango/pangocairo.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(pango_cairo_font_map_get_default) X(pango_cairo_font_map_set_default) \
    X(pango_font_map_create_context) \
    X(pango_context_set_round_glyph_positions) X(pango_cairo_context_set_font_options) \
    X(pango_font_description_from_string) X(pango_font_description_get_family) \
    X(pango_font_description_set_family) X(pango_font_description_set_absolute_size) \
    X(pango_font_description_set_gravity) X(pango_font_description_free) X(pango_layout_new) \
    X(pango_layout_set_font_description) X(pango_layout_set_text) X(pango_layout_set_width) \
    X(pango_layout_set_height) X(pango_layout_set_wrap) X(pango_layout_set_ellipsize) \
    X(pango_layout_set_alignment) X(pango_layout_get_pixel_extents) \
    X(pango_layout_get_unknown_glyphs_count) X(pango_cairo_layout_path) \
    X(cairo_font_options_create) X(cairo_font_options_set_hint_style) \
    X(cairo_font_options_set_hint_metrics) X(cairo_font_options_destroy) \
    X(cairo_image_surface_create_for_data) X(cairo_surface_destroy) X(cairo_create) \
    X(cairo_destroy) X(cairo_move_to) X(cairo_fill) X(cairo_status) X(g_object_unref)
/* clang-format on */

enum { LAYOUTS_PER_FONT_MAP = 128 };

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} lib;

static int rim_of(const FvTextSpec *spec)
{
    return (spec->size + 3) / 4;
}

/* Without hinting, so that twice the size gives the same lines. */
static PangoLayout *new_layout(void)
{
    /* A thread's font map remembers every font and size that it was asked for. */
    static _Thread_local unsigned count;
    if (++count % LAYOUTS_PER_FONT_MAP == 0)
        lib.pango_cairo_font_map_set_default(NULL);
    PangoContext *context =
        lib.pango_font_map_create_context(lib.pango_cairo_font_map_get_default());
    cairo_font_options_t *options = lib.cairo_font_options_create();
    lib.cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    lib.cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    lib.pango_cairo_context_set_font_options(context, options);
    lib.cairo_font_options_destroy(options);
    lib.pango_context_set_round_glyph_positions(context, false);
    PangoLayout *layout = lib.pango_layout_new(context);
    lib.g_object_unref(context);
    return layout;
}

static PangoLayout *lay_out(const FvTextSpec *spec)
{
    PangoLayout *layout = new_layout();
    PangoFontDescription *font = lib.pango_font_description_from_string(spec->font);
    if (!lib.pango_font_description_get_family(font))
        lib.pango_font_description_set_family(font, "sans-serif");
    lib.pango_font_description_set_absolute_size(font, spec->size * PANGO_SCALE);
    lib.pango_font_description_set_gravity(font, PANGO_GRAVITY_SOUTH);
    lib.pango_layout_set_font_description(layout, font);
    lib.pango_font_description_free(font);

    int rims = 2 * rim_of(spec);
    lib.pango_layout_set_width(layout, FV_MAX(spec->max_width - rims, 1) * PANGO_SCALE);
    lib.pango_layout_set_height(layout, FV_MAX(spec->max_height - rims, 1) * PANGO_SCALE);
    lib.pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    lib.pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    lib.pango_layout_set_alignment(layout, (PangoAlignment)spec->alignment);
    lib.pango_layout_set_text(layout, spec->text, -1);
    return layout;
}

/* As outlines, since glyphs' bitmaps would stay in cairo's cache, for every size. */
static bool draw(PangoLayout *layout, int left, int top, FvMaskSize size, FvBuffer *room,
                 FvError *error)
{
    size_t width = (size_t)size.width, stride = FV_DIV_UP(width, 4) * 4;
    if (!fv_buffer_reserve(room, room->size + stride * (size_t)size.height, error))
        return false;
    uint8_t *pixels = memset(room->data + room->size, 0, stride * (size_t)size.height);
    cairo_surface_t *surface = lib.cairo_image_surface_create_for_data(
        pixels, CAIRO_FORMAT_A8, size.width, size.height, (int)stride);
    cairo_t *context = lib.cairo_create(surface);
    lib.cairo_move_to(context, left, top);
    lib.pango_cairo_layout_path(context, layout);
    lib.cairo_fill(context);
    bool done = lib.cairo_status(context) == CAIRO_STATUS_SUCCESS;
    lib.cairo_destroy(context);
    lib.cairo_surface_destroy(surface);
    for (size_t y = 0; y < (size_t)size.height; y++, room->size += width)
        memmove(room->data + room->size, pixels + y * stride, width);
    return done || fv_fail_parameter(error, FV_UNUSABLE, "font",
                                     "The text cannot be drawn in this font. Name another.");
}

bool fv_pango_typeset(const FvTextSpec *spec, bool needs_pixels, FvBuffer *room, FvError *error)
{
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    static FvLazyLibrary library = {.library = {FOVEA_LIBRSVG, "text", names}, .functions = &lib};
    if (!fv_svg_load(error) || !fv_library_need(&library, error))
        return false;
    PangoLayout *layout = lay_out(spec);
    PangoRectangle lines;
    lib.pango_layout_get_pixel_extents(layout, NULL, &lines);
    int rim = rim_of(spec), unknown = lib.pango_layout_get_unknown_glyphs_count(layout);
    FvMaskSize size = {FV_CLAMP(lines.width + 2 * rim, 1, spec->max_width),
                       FV_CLAMP(lines.height + 2 * rim, 1, spec->max_height)};
    if (unknown > 0)
        fv_fail_parameter(error, FV_UNUSABLE, "text",
                          "No font on the daemon's machine has %d of the text's characters. Leave "
                          "them out, or install one for their script, such as fonts-noto-core or "
                          "fonts-noto-cjk, and restart the daemon.",
                          unknown);
    bool done =
        !fv_failed(error) && fv_buffer_append(room, &size, sizeof size, error) &&
        (!needs_pixels || draw(layout, (size.width - lines.width) / 2 - lines.x,
                               (size.height - lines.height) / 2 - lines.y, size, room, error));
    lib.g_object_unref(layout);
    return done;
}
