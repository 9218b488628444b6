/* Draws SVG with librsvg, at whatever size `stored` has by then. The document has no base URL, so
 * librsvg follows no reference but to the document itself and to data: URLs. */
#include "codec/format.h"
#include "codec/svg/fonts.h"
#include "codec/svg/size.h"
#include "core/library.h"

#include <iconv.h>
#include <librsvg/rsvg.h>
#include <math.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(rsvg_handle_new_from_data) X(rsvg_handle_set_dpi) X(rsvg_handle_render_document) \
    X(cairo_image_surface_create_for_data) X(cairo_surface_destroy) X(cairo_create) \
    X(cairo_destroy) X(cairo_scale) X(g_object_unref) X(g_error_free)
/* clang-format on */

#define LIBRARY_BYTES (96 * FV_MIB) /* for glyphs, patterns and embedded images */

enum { CSS_DPI = 96, MAX_SIDE = 32767 /* cairo's */, TREE_BYTES_PER_BYTE = 64 };

static struct {
    FUNCTIONS(FV_FUNCTION_POINTER)
} lib;

typedef struct {
    double size[2];
} Svg;

/* As cairo's premultiplied ARGB words. The caller frees a failure. */
static bool draw(FvBytes file, const double size[2], FvImage image, GError **failure)
{
    RsvgHandle *handle = lib.rsvg_handle_new_from_data(file.data, file.size, failure);
    if (!handle)
        return false;
    lib.rsvg_handle_set_dpi(handle, CSS_DPI);
    memset(image.data, 0, fv_image_bytes(image));
    cairo_surface_t *surface = lib.cairo_image_surface_create_for_data(
        image.data, CAIRO_FORMAT_ARGB32, image.width, image.height, (int)image.y_stride);
    cairo_t *context = lib.cairo_create(surface);
    lib.cairo_scale(context, image.width / size[0], image.height / size[1]);
    RsvgRectangle viewport = {0, 0, size[0], size[1]};
    bool done = lib.rsvg_handle_render_document(handle, context, &viewport, failure);
    lib.cairo_destroy(context);
    lib.cairo_surface_destroy(surface);
    lib.g_object_unref(handle);
    return done;
}

/* Text, filters and embedded images each read files or start threads when they are first used. */
static void warm_up(void)
{
    static const char sample[] =
        "<svg xmlns='http://www.w3.org/2000/svg'><filter id='f'><feGaussianBlur stdDeviation='3'/>"
        "</filter><text y='8' filter='url(#f)'>a</text><image width='1' height='1' "
        "href='data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAA"
        "AAAgABSK+kcQAAAABJRU5ErkJggg=='/></svg>";
    static iconv_t volatile converters[2]; /* keep loaded what sniffing UTF-16 needs */
    for (int i = 0; i < FV_COUNT(converters); i++)
        converters[i] = iconv_open("UTF-8", i ? "UTF-16BE" : "UTF-16LE");
    uint32_t pixels[8 * 8];
    fv_fonts_map();
    draw((FvBytes){(const uint8_t *)sample, sizeof sample - 1}, (double[]){8, 8},
         fv_interleaved(fv_shape(8, 8, 4, FV_U8), pixels), NULL);
}

bool fv_svg_load(FvError *error)
{
    static const char *const names[] = {FUNCTIONS(FV_FUNCTION_NAME) NULL};
    static FvLazyLibrary library = {
        .library = {FOVEA_LIBRSVG, "SVG", names}, .functions = &lib, .prepare = warm_up};
    return fv_library_need(&library, error);
}

static int64_t whole(double length)
{
    return (int64_t)fmin(fmax(round(length), 1), INT32_MAX);
}

static bool open_svg(FvInput *input, FvError *error)
{
    Svg *svg = input->state;
    if (!fv_svg_load(error) || !fv_svg_size(input, svg->size, error) ||
        !fv_input_describe(input, whole(svg->size[0]), whole(svg->size[1]), 4, FV_U8, error))
        return false;
    input->stored.alpha = FV_PREMULTIPLIED;
    input->scratch_bytes = LIBRARY_BYTES + TREE_BYTES_PER_BYTE * input->file.size;
    return true;
}

static bool decode_svg(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    const Svg *svg = input->state;
    if (FV_MAX(input->stored.width, input->stored.height) > MAX_SIDE)
        return fv_fail(error, FV_TOO_LARGE,
                       "An SVG file is drawn at up to %d pixels a side. Begin with resize.",
                       MAX_SIDE);
    uint32_t *pixels = fv_input_pixels(input, error);
    if (!pixels)
        return false;
    GError *failure = NULL;
    if (!draw(input->file, svg->size, input->stored, &failure)) {
        const char *cause = failure ? failure->message : "it cannot be drawn";
        fv_input_damaged(input, error, "%.*s", (int)strcspn(cause, "\n"), cause);
        if (failure)
            lib.g_error_free(failure);
        return false;
    }
    for (size_t i = 0; i < fv_pixel_count(input->stored); i++) {
        uint32_t word = pixels[i];
        const uint8_t rgba[] = {(uint8_t)(word >> 16), (uint8_t)(word >> 8), (uint8_t)word,
                                (uint8_t)(word >> 24)};
        memcpy(pixels + i, rgba, sizeof rgba);
    }
    return true;
}

const FvReader fv_svg_reader = {
    .state_size = sizeof(Svg), .open = open_svg, .decode = decode_svg, .is_vector = true};
