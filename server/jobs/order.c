#include "server/jobs/order.h"

#include "ops/pipeline/names.h"
#include "server/text.h"

#include <stdlib.h>
#include <string.h>

/* The keys of the query that are not a step's. */
typedef enum {
    FORMAT,
    PAGE,
    DEPTH,
    QUALITY,
    COMPRESSION,
    PROFILE,
    COLUMN,
    DECIMAL,
    OPTION_COUNT
} Option;

static const char *const option_names[] = {"format",  "page",   "depth",   "quality", "compression",
                                           "profile", "column", "decimal", NULL};

static bool refuse(FvError *error, Option option, const char *expected, const char *text)
{
    return fv_fail_parameter(error, FV_BAD_REQUEST, option_names[option],
                             "%s must be %s, not '%.60s'.", option_names[option], expected, text);
}

static bool parse_integer(const char *text, long min, long max, int *value)
{
    char *end;
    long number = strtol(text, &end, 10);
    *value = (int)FV_CLAMP(number, min, max);
    return end != text && !*end && *value == number;
}

/* The q with which Accept names this very type; 0 if it does not. */
static double acceptance(const char *accept, const char *media_type)
{
    const char *entry = accept ? strcasestr(accept, media_type) : NULL;
    if (!entry)
        return 0;
    const char *weight = strstr(entry, "q=");
    return weight && weight < strchrnul(entry, ',') ? strtod(weight + 2, NULL) : 1;
}

static void negotiate(FvOrder *order, const char *accept)
{
    static const FvFormat preferred[] = {FV_FORMAT_WEBP, FV_FORMAT_PNG, FV_FORMAT_JPEG,
                                         FV_FORMAT_TIFF, FV_FORMAT_NPY, FV_FORMAT_CSV};
    double best = 0;
    for (int i = 0; i < FV_COUNT(preferred); i++) {
        double q = acceptance(accept, fv_format_media_type(preferred[i]));
        if (q > best && fv_format_is_writable(preferred[i])) {
            best = q;
            order->write.format = preferred[i];
        }
    }
    if (best > 0 || acceptance(accept, "application/json") > 0)
        order->form = acceptance(accept, "application/json") > best ? FV_REPLY_JSON : FV_REPLY_FILE;
    order->negotiated = true;
}

static const char *usual_name(const char *text)
{
    if (strcasecmp(text, "jpg") == 0)
        return "jpeg";
    return strcasecmp(text, "tif") == 0 ? "tiff" : text;
}

static bool parse_format(FvOrder *order, const char *text, const char *accept, FvError *error)
{
    if (strcasecmp(text, "auto") == 0) {
        negotiate(order, accept);
        return true;
    }
    order->form = strcasecmp(text, "json") == 0 ? FV_REPLY_JSON : FV_REPLY_FILE;
    char names[128] = "";
    for (FvFormat format = FV_FORMAT_DEFAULT + 1; format < FV_FORMAT_COUNT; format++) {
        if (!fv_format_is_writable(format) || format == FV_FORMAT_JSON)
            continue;
        if (strcasecmp(usual_name(text), fv_format_name(format)) == 0)
            order->write.format = format;
        fv_append(names, sizeof names, "%s, ", fv_format_name(format));
    }
    fv_append(names, sizeof names, "json or auto");
    return order->form == FV_REPLY_JSON || order->write.format != FV_FORMAT_DEFAULT ||
           refuse(error, FORMAT, names, text);
}

static bool parse_option(FvOrder *order, Option option, const char *text, const char *accept,
                         FvError *error)
{
    static const char *const depths[] = {"8", "16", "32", NULL};
    static const char *const compressions[] = {"fast", "small", NULL};
    static const char *const marks[] = {"point", "comma", NULL};
    FvWriteOptions *write = &order->write;
    switch (option) {
    case FORMAT:
        return parse_format(order, text, accept, error);
    case PAGE:
        return parse_integer(text, 0, INT_MAX, &order->read.page) ||
               refuse(error, option, "a page's number, from 0", text);
    case DEPTH:
        return (fv_find_name(depths, text) >= 0 && parse_integer(text, 8, 32, &write->depth)) ||
               refuse(error, option, "8, 16 or 32", text);
    case QUALITY:
        return parse_integer(text, 1, 100, &write->quality) ||
               refuse(error, option, "a whole number from 1 to 100", text);
    case COMPRESSION:
        write->compression = (FvCompression)fv_find_name(compressions, text);
        return (int)write->compression >= 0 || refuse(error, option, "fast or small", text);
    case COLUMN:
        fv_append(order->read.column, sizeof order->read.column, "%s", text);
        return (*text && strlen(text) < sizeof order->read.column) ||
               refuse(error, option, "a name of under 96 bytes, a number from 0, or all", text);
    case DECIMAL:
        order->read.decimal = fv_find_name(marks, text) == 0 ? '.' : ',';
        return fv_find_name(marks, text) >= 0 || refuse(error, option, "point or comma", text);
    default:
        return fv_parse_switch(*text ? text : "1", &order->profile) ||
               refuse(error, option, "1 or 0", text);
    }
}

/* The pipeline knows nothing of the options, so it cannot see that a key is a slip for one. */
static void suggest_option(const FvQuery *for_steps, FvError *error)
{
    for (int i = 0; i < for_steps->count; i++) {
        const char *key = for_steps->items[i].key;
        FvNames names = {.typed = key};
        for (Option option = 0; option < OPTION_COUNT; option++)
            fv_names_offer(&names, option_names[option]);
        if (strcmp(error->parameter, key) == 0 && fv_names_has_guess(&names))
            fv_append(error->detail, sizeof error->detail, " The query also takes '%s'.",
                      names.nearest);
    }
}

bool fv_order_parse(FvOrder *order, const char *steps, const FvQuery *query, const char *accept,
                    const FvSettings *settings, FvError *error)
{
    *order = (FvOrder){.read = {.max_pixels = settings->max_pixels, .page = FV_ONLY_PAGE},
                       .write.quality = 85};
    const char *options[OPTION_COUNT] = {0};
    FvQuery for_steps = {0};
    for (int i = 0; i < query->count; i++) {
        FvArgument argument = query->items[i];
        int option = fv_find_name(option_names, argument.key);
        if (option < 0)
            for_steps.items[for_steps.count++] = argument;
        else if (options[option])
            return fv_fail_parameter(error, FV_BAD_REQUEST, argument.key,
                                     "The query gives '%s' twice.", argument.key);
        else
            options[option] = argument.value;
    }
    order->pipeline =
        fv_pipeline_parse(steps, for_steps.items, for_steps.count, settings->max_steps, error);
    if (!order->pipeline) {
        suggest_option(&for_steps, error);
        return false;
    }
    if (fv_pipeline_op(order->pipeline, fv_pipeline_length(order->pipeline) - 1)->measures)
        order->form = FV_REPLY_JSON;
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options[option] && !parse_option(order, option, options[option], accept, error))
            return false;
    return true;
}

void fv_digest_add_run(FvDigest *digest, const char *steps, const FvQuery *query)
{
    fv_digest_add_text(digest, steps);
    for (int i = 0; i < query->count; i++) {
        fv_digest_add_text(digest, query->items[i].key);
        fv_digest_add_text(digest, query->items[i].value);
    }
}
