#include "server/request/options.h"

#include "core/axes.h"
#include "server/common/text.h"
#include "server/request/accept.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *const fv_option_names[] = {
    "format",  "depth", "quality", "compression", "icc",     "metadata",  "max_bytes", "values",
    "layout",  "dtype", "page",    "dpr",         "samples", "has_alpha", "header",    "column",
    "decimal", "rate",  "axes",    "voxel",       "series",  "bundle",    "profile",   NULL};

static const char *const truths[] = {"false", "true", NULL};

int fv_find_option(FvArgument argument)
{
    int option = fv_find_name(fv_option_names, argument.key);
    return option == FV_OPTION_VALUES && fv_find_name(truths, argument.value) < 0 ? -1 : option;
}

static bool refuse(FvError *error, FvOption option, const char *expected, const char *text)
{
    return fv_fail_parameter(error, FV_BAD_REQUEST, fv_option_names[option],
                             "%s must be %s, not '%.60s'.", fv_option_names[option], expected,
                             text);
}

static bool parse_yes_no(FvOption option, const char *text, FvYesNo *value, FvError *error)
{
    *value = (FvYesNo)(FV_NO + fv_find_name(truths, text));
    return *value != FV_UNSPECIFIED || refuse(error, option, "true or false", text);
}

static bool parse_integer(const char *text, long min, long max, int *value)
{
    char *end;
    long number = strtol(text, &end, 10);
    *value = (int)FV_CLAMP(number, min, max);
    return end != text && !*end && *value == number;
}

static bool parse_real(const char *text, double min, double max, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return !*end && *value >= min && *value <= max;
}

/* Capitals too, and tifffile's S for a pixel's samples. */
static bool parse_axes(const char *text, FvAxes *axes)
{
    *axes = (FvAxes){""};
    for (int i = 0; i < FV_MAX_AXES && *text; i++, text++)
        axes->letters[i] =
            (char)(tolower((unsigned char)*text) == 's' ? 'c' : tolower((unsigned char)*text));
    return !*text && fv_axes_are_valid(*axes) && fv_has_axis(*axes, 'y') && fv_has_axis(*axes, 'x');
}

/* Z:Y:X, or Y:X. */
static bool parse_voxel(const char *text, double voxel[FV_SPATIAL_AXES])
{
    double sizes[FV_SPATIAL_AXES];
    int count = 0;
    char *end;
    do {
        sizes[count] = strtod(text, &end);
        if (!(sizes[count] >= 1e-6 && sizes[count] <= 1e9))
            return false;
        text = end + 1;
    } while (++count < FV_SPATIAL_AXES && *end == ':');
    for (int axis = 0; axis < FV_SPATIAL_AXES; axis++)
        voxel[axis] = axis < count ? sizes[count - 1 - axis] : 0;
    return !*end && count >= 2;
}

/* A build without the format's library says so when the job is planned. */
static bool is_file_format(FvFormat format)
{
    return format != FV_FORMAT_DEFAULT && format != FV_FORMAT_JSON && fv_format_is_reply(format);
}

static bool parse_format(FvJobSpec *spec, FvOutputOptions *options, const char *text,
                         FvError *error)
{
    if (strcasecmp(text, "auto") == 0) {
        fv_accept_negotiate(spec->accept, spec->prefers_avif, options);
        spec->negotiated = true;
        return true;
    }
    if (strcasecmp(text, "zip") == 0)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "format",
                                 "format is that of each output. For a ZIP of a pipeline's "
                                 "outputs, write bundle=zip.");
    options->form = strcasecmp(text, "json") == 0 ? FV_REPLY_JSON : FV_REPLY_FILE;
    FvFormat named = fv_format_named(text);
    options->write.format = is_file_format(named) ? named : FV_FORMAT_DEFAULT;
    options->acceptable = 0;
    if (options->form != FV_REPLY_FILE || options->write.format != FV_FORMAT_DEFAULT)
        return true;
    char names[128] = "";
    for (FvFormat format = FV_FORMAT_DEFAULT; format < FV_FORMAT_COUNT; format++)
        if (is_file_format(format))
            fv_append(names, sizeof names, "%s, ", fv_format_name(format));
    fv_append(names, sizeof names, "json or auto");
    return refuse(error, FV_OPTION_FORMAT, names, text);
}

bool fv_option_parse(FvJobSpec *spec, FvOutputOptions *options, FvOption option, const char *text,
                     FvError *error)
{
    static const char *const depths[] = {"1", "8", "16", "24", "32", NULL};
    static const char *const compressions[] = {"fast", "small", NULL};
    static const char *const bundles[] = {"multipart", "zip", NULL};
    static const char *const marks[] = {"point", "comma", NULL};
    static const char *const spaces[] = {"keep", "srgb", NULL};
    static const char *const units[] = {"unit", "raw", NULL};
    static const char *const kept[] = {"none", "copyright", NULL};
    static const char *const layouts[] = {"hwc", "chw", NULL};
    static const char *const dtypes[] = {"float32", "float16", NULL};
    FvWriteOptions *write = &options->write;
    switch (option) {
    case FV_OPTION_FORMAT:
        return parse_format(spec, options, text, error);
    case FV_OPTION_DEPTH:
        return (fv_find_name(depths, text) >= 0 && parse_integer(text, 1, 32, &write->depth)) ||
               refuse(error, option, "1, 8, 16 or 32, or 24 for sound", text);
    case FV_OPTION_QUALITY:
        return parse_integer(text, 1, 100, &write->quality) ||
               refuse(error, option, "a whole number from 1 to 100", text);
    case FV_OPTION_COMPRESSION:
        write->compression = (FvCompression)fv_find_name(compressions, text);
        return (int)write->compression >= 0 || refuse(error, option, "fast or small", text);
    case FV_OPTION_METADATA:
        write->keeps_credits = fv_find_name(kept, text) == 1;
        return fv_find_name(kept, text) >= 0 || refuse(error, option, "none or copyright", text);
    case FV_OPTION_MAX_BYTES:
        return parse_integer(text, 1, INT_MAX, &write->max_bytes) ||
               refuse(error, option, "a whole number of bytes from 1 to 2147483647", text);
    case FV_OPTION_VALUES:
        return parse_yes_no(option, text, &options->with_values, error);
    case FV_OPTION_LAYOUT:
        write->layout = (FvLayout)(FV_LAYOUT_HWC + fv_find_name(layouts, text));
        return write->layout != FV_USUAL_LAYOUT || refuse(error, option, "hwc or chw", text);
    case FV_OPTION_DTYPE:
        write->dtype = (FvDtype)(FV_DTYPE_FLOAT32 + fv_find_name(dtypes, text));
        return write->dtype != FV_USUAL_DTYPE ||
               refuse(error, option, "float32 or float16 (depth=8 gives uint8)", text);
    case FV_OPTION_PAGE:
        spec->read.all_pages = strcasecmp(text, "all") == 0;
        return parse_integer(spec->read.all_pages ? "0" : text, 0, INT_MAX, &spec->read.page) ||
               refuse(error, option, "a page's number, from 0, or all", text);
    case FV_OPTION_DPR:
        return parse_real(text, 0.1, 8, &spec->dpr) ||
               refuse(error, option, "a number from 0.1 to 8", text);
    case FV_OPTION_ICC:
        write->to_srgb = fv_find_name(spaces, text) == 1;
        return fv_find_name(spaces, text) >= 0 || refuse(error, option, "keep or srgb", text);
    case FV_OPTION_SAMPLES:
        spec->read.in_counts = fv_find_name(units, text) == 1;
        return fv_find_name(units, text) >= 0 || refuse(error, option, "unit or raw", text);
    case FV_OPTION_HAS_ALPHA:
        return parse_yes_no(option, text, &spec->read.has_alpha, error);
    case FV_OPTION_HEADER:
        return parse_yes_no(option, text, &spec->read.has_header, error);
    case FV_OPTION_COLUMN:
        fv_append(spec->read.column, sizeof spec->read.column, "%s", text);
        return (*text && strlen(text) < sizeof spec->read.column) ||
               refuse(error, option, "a name of under 96 bytes, a number from 0, or all", text);
    case FV_OPTION_DECIMAL:
        spec->read.decimal = fv_find_name(marks, text) == 0 ? '.' : ',';
        return fv_find_name(marks, text) >= 0 || refuse(error, option, "point or comma", text);
    case FV_OPTION_RATE:
        return parse_real(text, 1e-9, 1e15, &spec->read.rate) ||
               refuse(error, option, "a number of samples a second, such as 48000", text);
    case FV_OPTION_AXES:
        return parse_axes(text, &spec->read.axes) ||
               refuse(error, option,
                      "letters from t, z, c, y and x in the file's order, each once and with y and "
                      "x, such as zyx",
                      text);
    case FV_OPTION_VOXEL:
        return parse_voxel(text, spec->read.voxel) ||
               refuse(error, option, "Z:Y:X in micrometers, each above 0, such as 0.3:0.13:0.13",
                      text);
    case FV_OPTION_SERIES:
        if (!parse_integer(text, 0, INT_MAX - 1, &spec->read.series))
            return refuse(error, option, "the number of an OME file's image, from 0", text);
        spec->read.series++;
        return true;
    case FV_OPTION_BUNDLE:
        spec->bundle = (FvBundleForm)(FV_BUNDLE_MULTIPART + fv_find_name(bundles, text));
        return spec->bundle != FV_UNBUNDLED || refuse(error, option, "multipart or zip", text);
    default:
        return fv_parse_switch(*text ? text : "1", &spec->profile) ||
               refuse(error, option, "1 or 0", text);
    }
}
