#include "server/request/accept.h"

#include "server/common/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define MOST_AVIF_PIXELS ((size_t)4096 * 2160) /* beyond, its encoder needs too much memory */
#define LONGEST_WEB_SIDE 16383                 /* of WebP, and about that of AVIF */
#define BLANKS " \t"
#define BIT(format) (1u << (format))

/* How closely a media range fits a type. The closest range gives the type its weight. */
typedef enum { UNMATCHED, ANY_TYPE, ANY_SUBTYPE, NAMED } Match;

typedef struct {
    Match match;
    double weight;
} Preference;

/* The order among formats of equal weight. */
static const FvFormat offered[] = {FV_FORMAT_WEBP, FV_FORMAT_PNG,  FV_FORMAT_JPEG, FV_FORMAT_AVIF,
                                   FV_FORMAT_GIF,  FV_FORMAT_TIFF, FV_FORMAT_NPY,  FV_FORMAT_CSV,
                                   FV_FORMAT_WAV,  FV_FORMAT_FLAC, FV_FORMAT_JSON};

/* The next ';' or ',' outside a quoted string, or the end. */
static const char *next_separator(const char *at)
{
    for (bool quoted = false; *at && (quoted || !strchr(";,", *at)); at++) {
        if (quoted && at[0] == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
    }
    return at;
}

static Match match_range(const char *range, const char *media_type)
{
    size_t length = strcspn(range, ";," BLANKS), type = strcspn(media_type, "/") + 1;
    if (length == strlen(media_type) && strncasecmp(range, media_type, length) == 0)
        return NAMED;
    if (length == type + 1 && strncasecmp(range, media_type, type) == 0 && range[type] == '*')
        return ANY_SUBTYPE;
    return length == 3 && strncmp(range, "*/*", 3) == 0 ? ANY_TYPE : UNMATCHED;
}

/* Parameters other than q are ignored, since none of our types has variants. */
static Preference preference_for(const char *accept, const char *media_type)
{
    Preference found = {UNMATCHED, 0};
    for (const char *at = accept ? accept : "*/*"; *at; at += *at == ',') {
        at += strspn(at, BLANKS);
        Preference range = {match_range(at, media_type), 1};
        while (*(at = next_separator(at)) == ';') {
            at += 1 + strspn(at + 1, BLANKS);
            if (strncasecmp(at, "q=", 2) == 0)
                range.weight = fmin(fmax(strtod(at + 2, NULL), 0), 1);
        }
        if (range.match > found.match)
            found = range;
    }
    return found;
}

bool fv_accept_names(const char *accept, const char *media_type)
{
    Preference preference = preference_for(accept, media_type);
    return preference.match == NAMED && preference.weight > 0;
}

static FvFormat first_offered(unsigned formats)
{
    for (int i = 0; i < FV_COUNT(offered); i++)
        if (formats & BIT(offered[i]))
            return offered[i];
    return FV_FORMAT_DEFAULT;
}

void fv_accept_negotiate(const char *accept, bool prefers_avif, FvOutputOptions *options)
{
    unsigned best = 0, named = 0, tolerated = 0;
    double best_weight = -1;
    for (int i = 0; i < FV_COUNT(offered); i++) {
        Preference preference = preference_for(accept, fv_format_media_type(offered[i]));
        /* Where nothing is acceptable, a type that goes unmentioned beats one that is excluded. */
        double weight =
            preference.match != UNMATCHED && preference.weight == 0 ? -1 : preference.weight;
        if (!fv_format_is_writable(offered[i]))
            continue;
        tolerated |= weight > 0 ? BIT(offered[i]) : 0;
        named |= preference.match == NAMED && weight > 0 ? BIT(offered[i]) : 0;
        if (weight < best_weight)
            continue;
        best = (weight > best_weight ? 0 : best) | BIT(offered[i]);
        best_weight = weight;
    }
    /* JSON holds no image, and HTTP libraries name it by default, so it wins only alone. */
    unsigned files = best & ~BIT(FV_FORMAT_JSON);
    bool is_alone = (best & (best - 1)) == 0;
    bool takes_avif = files & named & BIT(FV_FORMAT_AVIF) &&
                      (prefers_avif || !(files & named & BIT(FV_FORMAT_WEBP)));
    options->write.format =
        takes_avif ? FV_FORMAT_AVIF : first_offered(is_alone ? files : files & named);
    bool is_open = files && options->write.format == FV_FORMAT_DEFAULT;
    /* A browser that names other formats, and not WebP, cannot show it. */
    unsigned others = tolerated & (BIT(FV_FORMAT_PNG) | BIT(FV_FORMAT_JPEG) | BIT(FV_FORMAT_GIF) |
                                   (named & BIT(FV_FORMAT_WEBP)));
    options->acceptable = is_open ? best : files ? BIT(options->write.format) | others : 0;
    if (is_open && best != files)
        options->form = FV_REPLY_DEFAULT;
    else
        options->form = files ? FV_REPLY_FILE : FV_REPLY_JSON;
}

static unsigned without_web_formats(unsigned formats)
{
    return formats & ~(BIT(FV_FORMAT_WEBP) | BIT(FV_FORMAT_AVIF));
}

bool fv_accept_is_too_long(const FvOutputOptions *options, FvImage result)
{
    FvFormat format = options->write.format;
    return (format == FV_FORMAT_WEBP || format == FV_FORMAT_AVIF) &&
           without_web_formats(options->acceptable) &&
           FV_MAX(result.width, result.height) > LONGEST_WEB_SIDE;
}

FvFormat fv_accept_choose(const FvOutputOptions *options, FvFormat input, FvFormat usual,
                          FvImage result)
{
    if (fv_accept_is_too_long(options, result))
        return input == FV_FORMAT_JPEG && result.alpha == FV_NO_ALPHA &&
                       options->acceptable & BIT(input)
                   ? input
                   : first_offered(without_web_formats(options->acceptable));
    unsigned others = options->acceptable & ~BIT(FV_FORMAT_AVIF);
    bool is_large = fv_pixel_count(result) > MOST_AVIF_PIXELS;
    if (usual == FV_FORMAT_AVIF && is_large && others && options->write.depth <= 8)
        return first_offered(others);
    if (input == FV_FORMAT_HEIC || (input == FV_FORMAT_AVIF && is_large))
        input = FV_FORMAT_JPEG;
    bool fits_input = options->write.format == FV_FORMAT_DEFAULT && usual == FV_FORMAT_PNG &&
                      result.type == FV_U8 &&
                      (input == FV_FORMAT_WEBP || input == FV_FORMAT_AVIF ||
                       (input == FV_FORMAT_JPEG && result.alpha == FV_NO_ALPHA));
    if (fits_input && (options->acceptable & BIT(input)))
        return input;
    return options->acceptable & BIT(usual) ? usual : first_offered(options->acceptable);
}

void fv_accept_choose_for_web(FvOutputOptions *options, const FvHeader *original)
{
    static const char *const shown[] = {"png", "jpeg", "webp", "gif", "avif", NULL};
    static const char *const photos[] = {"heic", "heif", "avif", "tiff", NULL};
    const char *name = fv_format_name(original->format);
    FvImage shape = original->shape;
    bool is_photo = fv_find_name(photos, name) >= 0 && shape.alpha == FV_NO_ALPHA &&
                    (shape.channels == 3 || original->format != FV_FORMAT_TIFF);
    FvFormat format = is_photo ? FV_FORMAT_JPEG : FV_FORMAT_PNG;
    if (fv_find_name(shown, name) >= 0 && fv_format_is_writable(original->format) &&
        (!options->acceptable || (options->acceptable & BIT(original->format))))
        format = original->format;
    /* Browsers without WebP name PNG, and JPEG only by a wildcard. A photo stays a JPEG for them.
     */
    bool is_open =
        options->write.format == FV_FORMAT_DEFAULT ||
        (options->write.format == FV_FORMAT_PNG && options->acceptable && format == FV_FORMAT_JPEG);
    if (!is_open || (options->acceptable && !(options->acceptable & BIT(format))))
        return;
    options->write.format = format;
    options->acceptable = 0;
}

bool fv_accept_choose_animated(FvOutputOptions *options, FvFormat input)
{
    FvFormat format = options->write.format;
    bool is_open = format == FV_FORMAT_DEFAULT;
    unsigned formats = options->acceptable;
    if (!formats)
        formats = is_open && options->is_for_web ? UINT_MAX : BIT(format);
    if (is_open && fv_format_animates(input) && formats & BIT(input))
        format = input;
    else if (!fv_format_animates(format))
        format = first_offered(formats & (BIT(FV_FORMAT_WEBP) | BIT(FV_FORMAT_GIF)));
    if (format == FV_FORMAT_DEFAULT || options->form != FV_REPLY_FILE)
        return false;
    options->write.format = format;
    options->acceptable = 0;
    return true;
}

int fv_accept_avif_quality(int quality)
{
    double scaled = quality <= 85 ? quality * 65.0 / 85 : 65 + (quality - 85) * 35.0 / 15;
    return (int)ceil(scaled);
}

FvBundleForm fv_accept_bundle(const char *accept)
{
    Preference zip = preference_for(accept, "application/zip");
    Preference form = preference_for(accept, "multipart/form-data");
    bool prefers_zip = zip.weight == form.weight
                           ? (zip.weight > 0 ? zip.match > form.match : zip.match < form.match)
                           : zip.weight > form.weight;
    return prefers_zip ? FV_BUNDLE_ZIP : FV_BUNDLE_MULTIPART;
}
