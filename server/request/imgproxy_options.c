/* Reads imgproxy's options. A later one overrules an earlier, and an argument that is empty or left
 * out changes nothing. */
#include "ops/linear/gaussian.h"
#include "server/common/percent.h"
#include "server/common/text.h"
#include "server/request/imgproxy.h"

#include <nettle/base64.h>
#include <stdlib.h>
#include <string.h>

#define MOST 1e9

/* At the arguments of one option. After a failure, calls change nothing that matters. */
typedef struct {
    FvImgproxyOptions *options;
    FvImgproxyStep *step;
    FvSizing *sizing;
    const FvSettings *settings;
    FvError *error;
    const char *name; /* as typed */
    char *rest;       /* NULL after the last */
    int depth;        /* of presets within presets */
} Reader;

bool fv_base64url_decode_text(char *text, size_t size, const char *encoded)
{
    struct base64_decode_ctx decoder;
    base64url_decode_init(&decoder);
    size_t length = 0;
    for (; *encoded && *encoded != '=' && length + 1 < size; encoded++) {
        int count = base64_decode_single(&decoder, (uint8_t *)text + length, *encoded);
        if (count < 0)
            return false;
        length += count;
    }
    text[length] = '\0';
    return !encoded[strspn(encoded, "=")] && strlen(text) == length;
}

/* ---- Arguments ---- */

static const char *next(Reader *r)
{
    return r->rest ? strsep(&r->rest, ":") : "";
}

static bool refuse(Reader *r, const char *expected, const char *text)
{
    return fv_fail_parameter(r->error, FV_BAD_REQUEST, r->name,
                             "The option '%s' takes %s there, not '%.40s'.", r->name, expected,
                             text);
}

/* These two say whether the argument was given. */
static bool number(Reader *r, double min, double max, double *value)
{
    const char *text = next(r);
    char *end, expected[64];
    double read = strtod(text, &end);
    if (*text && (*end || !(read >= min && read <= max))) {
        snprintf(expected, sizeof expected, "a number from %g to %g", min, max);
        return refuse(r, expected, text);
    }
    *value = *text ? read : *value;
    return *text;
}

static bool whole(Reader *r, double max, double *value)
{
    const char *text = r->rest;
    return number(r, 0, max, value) &&
           (*value == floor(*value) || refuse(r, "a whole number", text));
}

/* `names` ends with NULL. */
static int choice(Reader *r, const char *const *names, int count, const char *expected, int value)
{
    const char *text = next(r);
    int index = fv_find_name(names, text);
    if (*text && (index < 0 || index >= count))
        refuse(r, expected, text);
    return index < 0 || index >= count ? value : index;
}

static void flag(Reader *r, bool *value)
{
    static const char *const names[] = {"0", "1", "f", "t", "false", "true", NULL};
    *value = choice(r, names, FV_COUNT(names), "1 or 0", *value) % 2;
}

static void hex_color(Reader *r, char color[12])
{
    const char *text = next(r);
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    *color = '\0';
    if (*text && (text[length] || (length != 3 && length != 6)))
        refuse(r, "a color such as ff8800 or f80", text);
    else if (*text)
        for (size_t i = 0; i < 6; i++)
            fv_append(color, 12, "%s%c", i ? "" : "0x", text[i * length / 6]);
}

/* Of the special gravities, it takes those before `end`; FV_NO_GRAVITY means a watermark's. */
static void gravity(Reader *r, FvGravity *gravity, int end)
{
    static const char *const names[] = {"nowe", "no",   "noea", "we", "ce", "ea", "sowe",
                                        "so",   "soea", "fp",   "sm", "re", NULL};
    const char *text = next(r);
    int type = fv_find_name(names, text);
    bool is_watermark = end == FV_NO_GRAVITY;
    if (*text && (type < 0 || type >= end || (is_watermark && type == FV_SMART))) {
        refuse(r,
               is_watermark     ? "re, or a position such as ce, no or soea"
               : end > FV_SMART ? "sm, fp, or a gravity such as ce, no or soea"
                                : "fp, or a gravity such as ce, no or soea",
               text);
    } else if (*text) {
        gravity->type = type;
        gravity->offset[0] = gravity->offset[1] = type == FV_FOCUS_POINT ? 0.5 : 0;
    }
    bool is_point = gravity->type == FV_FOCUS_POINT;
    for (int i = 0; i < 2; i++)
        number(r, is_point ? 0 : -MOST, is_point ? 1 : MOST, &gravity->offset[i]);
    if (gravity->type == FV_SMART)
        gravity->offset[0] = gravity->offset[1] = 0;
}

/* ---- Options of several arguments ---- */

static void resizing_type(Reader *r)
{
    static const char *const names[] = {"fit", "fill", "fill-down", "force", "auto", NULL};
    r->sizing->type = (FvResizingType)choice(
        r, names, FV_COUNT(names), "fit, fill, fill-down, force or auto", (int)r->sizing->type);
}

static void extend(Reader *r)
{
    flag(r, &r->sizing->extend.is_on);
    gravity(r, &r->sizing->extend.gravity, FV_SMART);
}

static void extend_aspect_ratio(Reader *r)
{
    flag(r, &r->sizing->extend_aspect_ratio.is_on);
    gravity(r, &r->sizing->extend_aspect_ratio.gravity, FV_SMART);
}

static void size(Reader *r)
{
    whole(r, MOST, &r->sizing->size[0]);
    whole(r, MOST, &r->sizing->size[1]);
    flag(r, &r->sizing->enlarge);
    extend(r);
}

static void resize(Reader *r)
{
    resizing_type(r);
    size(r);
}

static void zoom(Reader *r)
{
    double *zoom = r->sizing->zoom;
    if (number(r, 1e-6, 1000, &zoom[0]))
        zoom[1] = zoom[0];
    number(r, 1e-6, 1000, &zoom[1]);
}

static void result_gravity(Reader *r)
{
    gravity(r, &r->sizing->gravity, FV_TILED);
}

static void crop(Reader *r)
{
    number(r, 0, MOST, &r->sizing->crop[0]);
    number(r, 0, MOST, &r->sizing->crop[1]);
    gravity(r, &r->sizing->crop_gravity, FV_TILED);
}

static void trim(Reader *r)
{
    r->step->trims = number(r, 0, MOST, &r->step->trim_threshold);
    hex_color(r, r->options->image.trim_color);
    flag(r, &r->step->trims_evenly[0]);
    flag(r, &r->step->trims_evenly[1]);
}

/* Top, right, bottom and left, as in CSS. */
static void padding(Reader *r)
{
    double *before = r->sizing->pad_before, *after = r->sizing->pad_after;
    if (whole(r, MOST, &before[1]))
        before[0] = after[0] = after[1] = before[1];
    if (whole(r, MOST, &after[0]))
        before[0] = after[0];
    whole(r, MOST, &after[1]);
    whole(r, MOST, &before[0]);
}

static void rotate(Reader *r)
{
    const char *text = r->rest;
    double angle = 90 * r->step->quarter_turns;
    if (number(r, -MOST, MOST, &angle) && fmod(angle, 90) != 0)
        refuse(r, "a multiple of 90", text);
    r->step->quarter_turns = ((int)(angle / 90) % 4 + 4) % 4;
}

static void flip(Reader *r)
{
    flag(r, &r->step->flips[0]);
    flag(r, &r->step->flips[1]);
}

static void background(Reader *r)
{
    char *color = r->options->image.background;
    memset(color, 0, sizeof r->options->image.background);
    if (!strchr(r->rest, ':')) {
        hex_color(r, color);
        return;
    }
    for (int i = 0; i < 3; i++) {
        double level = 0;
        if (!whole(r, 255, &level))
            refuse(r, "red, green and blue from 0 to 255", "");
        fv_append(color, sizeof r->options->image.background, "%s%02x", i ? "" : "0x", (int)level);
    }
}

static void watermark(Reader *r)
{
    number(r, 0, 1, &r->step->watermark_opacity);
    gravity(r, &r->step->watermark_gravity, FV_NO_GRAVITY);
    number(r, 0, 10, &r->step->watermark_scale);
    if (r->step->watermark_opacity > 0 && !r->settings->imgproxy_watermark)
        fv_fail_parameter(r->error, FV_BAD_REQUEST, r->name,
                          "The option '%s' needs an image. The operator names it with the setting "
                          "imgproxy-watermark.",
                          r->name);
}

bool fv_imgproxy_set_format(FvImgproxyOptions *options, const char *extension, FvError *error)
{
    static const char *const names[] = {"jpeg", "png", "webp", "avif", "gif", "tiff", "auto", NULL};
    int index = fv_find_name(names, strcasecmp(extension, "jpg") ? extension : "jpeg");
    if (index < 0)
        return !*extension ||
               fv_fail_parameter(error, FV_BAD_REQUEST, "format",
                                 "Fovea does not write the format '%.40s'. Ask for jpg, png, webp, "
                                 "avif, gif, tiff or auto.",
                                 extension);
    strncpy(options->image.format, names[index], sizeof options->image.format - 1);
    return true;
}

static void format(Reader *r)
{
    fv_imgproxy_set_format(r->options, next(r), r->error);
}

/* A format that is never written needs no quality. */
static void format_quality(Reader *r)
{
    while (r->rest) {
        const char *extension = next(r);
        double quality = 0;
        if (!whole(r, 100, &quality))
            refuse(r, "pairs of a format and a quality", extension);
        FvFormat named = fv_format_named(extension);
        if (named != FV_FORMAT_DEFAULT)
            r->options->image.qualities[named] = quality;
    }
}

static void cache_buster(Reader *r)
{
    r->options->cache_buster = fv_sha256_hex(fv_bytes_of(r->rest));
    r->rest = NULL;
}

static void filename(Reader *r)
{
    const char *text = next(r);
    char *name = r->options->filename;
    bool is_encoded = false;
    flag(r, &is_encoded);
    if (!(is_encoded ? fv_base64url_decode_text(name, FV_MAX_FILENAME + 1, text)
                     : fv_percent_decode(name, FV_MAX_FILENAME + 1, text, strlen(text))))
        refuse(r, "an encoded name of up to 200 bytes", text);
}

/* It is about speed, and the image itself is the better thumbnail. */
static void enforce_thumbnail(Reader *r)
{
    flag(r, &(bool){false});
}

static void refuse_option(Reader *r)
{
    fv_fail_parameter(r->error, FV_BAD_REQUEST, r->name,
                      "Fovea does not have imgproxy's option '%.40s'. Take it out of the URL.",
                      r->name);
}

static void raw(Reader *r)
{
    bool is_raw = false;
    flag(r, &is_raw);
    if (is_raw)
        refuse_option(r);
}

/* ---- Presets, which hold options ---- */

// NOLINTBEGIN(misc-no-recursion): `depth` bounds it
static char *read_options(Reader reader, char *text);

static bool read_preset(Reader reader, const char *text)
{
    char *copy = strdup(text);
    const char *rest = copy ? read_options(reader, copy) : NULL;
    if (!copy)
        fv_out_of_memory(reader.error);
    else if (rest && *rest)
        fv_fail(reader.error, FV_BAD_REQUEST, "'%.40s' is not an option, such as w:300.", rest);
    free(copy);
    return !fv_failed(reader.error);
}

static void preset(Reader *r)
{
    FvImgproxyOptions *options = r->options;
    while (r->rest && !fv_failed(r->error)) {
        const char *name = next(r), *text = fv_entry_find(&r->settings->imgproxy_preset, name);
        const char *own = text ? NULL : fv_entry_find(&r->settings->preset, name);
        Reader inner = *r;
        if (++inner.depth > 4 || (own && options->own_preset_count == FV_MAX_OWN_PRESETS))
            fv_fail_parameter(r->error, FV_BAD_REQUEST, r->name,
                              "The preset '%.64s' names itself, or is one of too many.", name);
        else if (text)
            read_preset(inner, text);
        else if (own)
            options->own_presets[options->own_preset_count++] = own;
        else
            fv_fail_parameter(r->error, FV_BAD_REQUEST, r->name,
                              "There is no preset '%.64s'. The operator names each with the "
                              "setting imgproxy-preset.",
                              name);
    }
}

/* ---- The table ---- */

typedef struct {
    const char *names; /* parted by spaces */
    enum { OTHER, FLAG, WHOLE, REAL } kind;
    size_t offset;
    double min, max;
    void (*read)(Reader *r);
} Option;

#define AT(field) offsetof(FvImgproxyOptions, field)
#define SIZING(field) AT(image.step.sizing.field)

static const Option table[] = {
    {"resize rs", .read = resize},
    {"size s", .read = size},
    {"resizing_type rt", .read = resizing_type},
    {"width w", WHOLE, SIZING(size[0]), .max = MOST},
    {"height h", WHOLE, SIZING(size[1]), .max = MOST},
    {"min-width min_width mw", WHOLE, SIZING(min_size[0]), .max = MOST},
    {"min-height min_height mh", WHOLE, SIZING(min_size[1]), .max = MOST},
    {"zoom z", .read = zoom},
    {"dpr", REAL, SIZING(dpr), .min = 1e-6, .max = 1000},
    {"enlarge el", FLAG, .offset = SIZING(enlarge)},
    {"extend ex", .read = extend},
    {"extend_aspect_ratio extend_ar exar", .read = extend_aspect_ratio},
    {"gravity g", .read = result_gravity},
    {"crop c", .read = crop},
    {"trim t", .read = trim},
    {"padding pd", .read = padding},
    {"auto_rotate ar", FLAG, .offset = AT(image.auto_rotate)},
    {"rotate rot", .read = rotate},
    {"flip fl", .read = flip},
    {"background bg", .read = background},
    {"blur bl", REAL, AT(image.step.blur), .max = FV_MAX_SIGMA},
    {"sharpen sh", REAL, AT(image.step.sharpen), .max = FV_MAX_SIGMA},
    {"pixelate pix", WHOLE, AT(image.step.pixelate), .max = MOST},
    {"watermark wm", .read = watermark},
    {"strip_metadata sm", FLAG, .offset = AT(image.strip_metadata)},
    {"keep_copyright kcr", FLAG, .offset = AT(image.keep_copyright)},
    {"strip_color_profile scp", FLAG, .offset = AT(image.strip_color_profile)},
    {"enforce_thumbnail eth", .read = enforce_thumbnail},
    {"quality q", WHOLE, AT(image.quality), .max = 100},
    {"format_quality fq", .read = format_quality},
    {"max_bytes mb", WHOLE, AT(image.max_bytes), .max = INT_MAX},
    {"format f ext", .read = format},
    {"raw", .read = raw},
    {"cachebuster cb", .read = cache_buster},
    {"expires exp", WHOLE, AT(expires), .max = 1e18},
    {"filename fn", .read = filename},
    {"return_attachment att", FLAG, .offset = AT(is_attachment)},
    {"preset pr", .read = preset},
};

static const Option *find_option(const char *name)
{
    size_t length = strlen(name);
    for (const Option *option = table; option < table + FV_COUNT(table); option++)
        for (const char *at = option->names; *at; at += strspn(at, " ")) {
            size_t listed = strcspn(at, " ");
            if (listed == length && strncmp(at, name, length) == 0)
                return option;
            at += listed;
        }
    return NULL;
}

static void read_option(Reader *r)
{
    const Option *option = find_option(r->name);
    void *field = (char *)r->options + (option ? option->offset : 0);
    if (!option)
        refuse_option(r);
    else if (option->kind == FLAG)
        flag(r, field);
    else if (option->kind == WHOLE)
        whole(r, option->max, field);
    else if (option->kind == REAL)
        number(r, option->min, option->max, field);
    else
        option->read(r);
    if (r->rest && r->rest[strspn(r->rest, ":")])
        refuse(r, "no further argument", r->rest);
}

static char *read_options(Reader reader, char *text)
{
    while (!fv_failed(reader.error)) {
        text += strspn(text, "/");
        if (text[strcspn(text, ":/")] != ':')
            return text;
        char *end = strchrnul(text, '/');
        reader.rest = text;
        text = end + (*end == '/');
        *end = '\0';
        reader.name = next(&reader);
        read_option(&reader);
    }
    return NULL;
}
// NOLINTEND(misc-no-recursion)

static Reader reader_for(FvImgproxyOptions *options, const FvSettings *settings, FvError *error)
{
    FvImgproxyStep *step = &options->image.step;
    return (Reader){options, step, &step->sizing, settings, .error = error};
}

char *fv_imgproxy_read(FvImgproxyOptions *options, char *text, const FvSettings *settings,
                       FvError *error)
{
    return read_options(reader_for(options, settings, error), text);
}

bool fv_imgproxy_read_preset(FvImgproxyOptions *options, const char *text,
                             const FvSettings *settings, FvError *error)
{
    return read_preset(reader_for(options, settings, error), text);
}

bool fv_imgproxy_begin(FvImgproxyOptions *options, const FvSettings *settings, FvError *error)
{
    memset(options, 0, sizeof *options); /* the padding too, for the digest */
    FvSizing *sizing = &options->image.step.sizing;
    sizing->zoom[0] = sizing->zoom[1] = sizing->dpr = 1;
    sizing->crop_gravity.type = FV_NO_GRAVITY;
    sizing->gravity.type = sizing->extend.gravity.type = FV_CENTER;
    sizing->extend_aspect_ratio.gravity.type = FV_CENTER;
    options->image.step.watermark_gravity.type = FV_CENTER;
    options->image.auto_rotate = options->image.keep_copyright = true;
    options->image.strip_metadata = options->image.strip_color_profile = true;
    options->image.qualities[FV_FORMAT_JPEG] = 80;
    options->image.qualities[FV_FORMAT_WEBP] = 79;
    options->image.qualities[FV_FORMAT_AVIF] = 63;
    const char *text = fv_entry_find(&settings->imgproxy_preset, "default");
    return !text || fv_imgproxy_read_preset(options, text, settings, error);
}
