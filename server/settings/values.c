#include "server/settings/table.h"

#include "server/common/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *const *names; /* ends with NULL */
    double factor;
} Unit;

#define UNIT(factor, ...)                                  \
    {                                                      \
        (const char *const[]){__VA_ARGS__, NULL}, (factor) \
    }

static const Unit plain_units[] = {UNIT(1, ""), {0}};
static const Unit pixel_units[] = {
    UNIT(1, ""), UNIT(1e3, "k"), UNIT(1e6, "M", "MP", "million"), UNIT(1e9, "G", "billion"), {0}};
static const Unit byte_units[] = {
    UNIT(1, "", "B", "bytes"),
    UNIT(0x1p10, "K", "Ki", "KiB"),
    UNIT(0x1p20, "M", "Mi", "MiB"),
    UNIT(0x1p30, "G", "Gi", "GiB"),
    UNIT(0x1p40, "T", "Ti", "TiB"),
    UNIT(1e3, "kB"),
    UNIT(1e6, "MB"),
    UNIT(1e9, "GB"),
    UNIT(1e12, "TB"),
    {0},
};
static const Unit time_units[] = {
    UNIT(1e-3, "ms"),
    UNIT(1, "", "s", "sec", "second", "seconds"),
    UNIT(60, "m", "min", "minute", "minutes"),
    UNIT(3600, "h", "hour", "hours"),
    UNIT(86400, "d", "day", "days"),
    {0},
};

static void *field_of(const FvSetting *setting, FvSettings *settings)
{
    return (char *)settings + setting->offset;
}

/* NaN if the text is not a number with one of these units. */
static double quantity(const char *text, const Unit *units)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text)
        return NAN;
    end += strspn(end, " \t");
    for (const Unit *unit = units; unit->names; unit++)
        if (fv_find_name(unit->names, end) >= 0)
            return number * unit->factor;
    return NAN;
}

static bool refuse_quantity(const FvSetting *setting, FvError *error)
{
    switch (setting->type) {
    case FV_SETTING_BYTES:
        return fv_fail(error, FV_BAD_REQUEST, "a size of %s or more, such as 512MiB or 2GB",
                       fv_size_text((size_t)setting->min).text);
    case FV_SETTING_SECONDS:
        return fv_fail(error, FV_BAD_REQUEST, "a time from %.10gs to %.10gs, such as 90s or 5min",
                       setting->min, setting->max);
    case FV_SETTING_PIXELS:
        return fv_fail(error, FV_BAD_REQUEST, "a number of pixels, such as 2000000 or 128M");
    default:
        return fv_fail(error, FV_BAD_REQUEST, "a whole number from %.0f to %.0f", setting->min,
                       setting->max);
    }
}

static bool parse_quantity(const FvSetting *setting, const char *text, void *field, FvError *error)
{
    static const Unit *const units[] = {
        [FV_SETTING_NUMBER] = plain_units, [FV_SETTING_PIXELS] = pixel_units,
        [FV_SETTING_COUNT] = pixel_units,  [FV_SETTING_BYTES] = byte_units,
        [FV_SETTING_SECONDS] = time_units,
    };
    bool automatic =
        setting->preset && strcmp(setting->preset, "auto") == 0 && strcasecmp(text, "auto") == 0;
    double value = automatic ? 0 : quantity(text, units[setting->type]);
    bool in_range = automatic || (value >= setting->min && value <= setting->max);
    if (!in_range || (setting->type == FV_SETTING_NUMBER && value != floor(value)))
        return refuse_quantity(setting, error);
    if (setting->type == FV_SETTING_NUMBER)
        *(int *)field = (int)value;
    else if (setting->type == FV_SETTING_SECONDS)
        *(double *)field = value;
    else
        *(size_t *)field = (size_t)round(value);
    return true;
}

static bool parse_choice(const FvSetting *setting, const char *text, int *field, FvError *error)
{
    *field = fv_find_name(setting->choices, text);
    char names[128] = "";
    for (int i = 0; setting->choices[i]; i++)
        fv_append(names, sizeof names, "%s%s", i ? ", " : "", setting->choices[i]);
    return *field >= 0 || fv_fail(error, FV_BAD_REQUEST, "one of %s", names);
}

static bool add_word(FvWords *words, const char *text, size_t length)
{
    char **items = reallocarray(words->items, words->count + 1, sizeof *items);
    if (!items)
        return false;
    words->items = items;
    items[words->count] = strndup(text, length);
    return items[words->count++] != NULL;
}

static bool parse_words(const char *text, const char *separators, FvWords *words, FvError *error)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        if (!add_word(words, text, length))
            return fv_fail(error, FV_OUT_OF_MEMORY, "shorter");
        text += length;
    }
    return true;
}

static bool parse_gpus(const char *text, FvGpuList *gpus, FvError *error)
{
    static const char separators[] = ", \t\"'";
    *gpus = (FvGpuList){0};
    if (strcasecmp(text, "all") == 0)
        return true;
    while (*(text += strspn(text, separators)) && gpus->count < FV_MAX_GPUS) {
        char *end;
        long ordinal = strtol(text, &end, 10);
        if (end == text || !strchr(separators, *end) || ordinal < 0 || ordinal > UINT8_MAX)
            break;
        gpus->ordinals[gpus->count++] = (int)ordinal;
        text = end;
    }
    return (!*text && gpus->count > 0) ||
           fv_fail(error, FV_BAD_REQUEST, "all, or up to %d numbers from 0 to %d, such as 0,1",
                   FV_MAX_GPUS, UINT8_MAX);
}

bool fv_setting_parse(const FvSetting *setting, const char *text, FvSettings *settings,
                      FvError *error)
{
    void *field = field_of(setting, settings);
    switch (setting->type) {
    case FV_SETTING_PATH:
    case FV_SETTING_URL:
    case FV_SETTING_NAME:
        fv_setting_clear(setting, settings);
        *(char **)field = *text ? strdup(text) : NULL;
        return !*text || *(char **)field || fv_fail(error, FV_OUT_OF_MEMORY, "shorter");
    case FV_SETTING_WORDS:
        return parse_words(text, ", \t\"'", field, error);
    case FV_SETTING_ENTRIES:
        return parse_words(text, "\r\n", field, error);
    case FV_SETTING_GPUS:
        return parse_gpus(text, field, error);
    case FV_SETTING_SWITCH:
        return fv_parse_switch(text, field) || fv_fail(error, FV_BAD_REQUEST, "yes or no");
    case FV_SETTING_CHOICE:
        return parse_choice(setting, text, field, error);
    default:
        return parse_quantity(setting, text, field, error);
    }
}

void fv_setting_clear(const FvSetting *setting, FvSettings *settings)
{
    if (setting->type <= FV_SETTING_NAME) {
        char **path = field_of(setting, settings);
        free(*path);
        *path = NULL;
    } else if (setting->type == FV_SETTING_WORDS || setting->type == FV_SETTING_ENTRIES) {
        FvWords *words = field_of(setting, settings);
        for (int i = 0; i < words->count; i++)
            free(words->items[i]);
        free(words->items);
        *words = (FvWords){0};
    }
}

void fv_settings_free(FvSettings *settings)
{
    for (const FvSetting *setting = fv_settings_table; setting->name; setting++)
        fv_setting_clear(setting, settings);
}
