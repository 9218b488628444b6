#include "server/settings/table.h"

#include "ops/pipeline/names.h"
#include "server/common/files.h"
#include "server/common/text.h"
#include "server/settings/machine.h"

#include <ctype.h>
#include <ini.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* In the order of precedence. */
typedef enum { FROM_NOWHERE, FROM_FILE, FROM_VARIABLE, FROM_FLAG } Source;

typedef struct {
    FvSettings *settings;
    FvError *error;
    Source source;
    char location[256];              /* of the value at hand, for messages */
    Source sources[FV_MAX_SETTINGS]; /* of each setting's present value */
    char *rest;                      /* of the file */
    int line;
} Reader;

static const FvSetting *find(Reader *reader, const char *typed, size_t length)
{
    char name[64] = "";
    for (size_t i = 0; i < FV_MIN(length, sizeof name - 1); i++)
        name[i] = (char)(typed[i] == '_' ? '-' : tolower((unsigned char)typed[i]));
    FvNames names = {.typed = name};
    for (const FvSetting *setting = fv_settings_table; setting->name; setting++)
        if (fv_names_offer(&names, setting->name))
            return setting;
    if (fv_names_has_guess(&names))
        fv_fail(reader->error, FV_BAD_REQUEST, "%s: there is no setting '%s'. Did you mean '%s'?",
                reader->location, name, names.nearest);
    fv_fail(reader->error, FV_BAD_REQUEST, "%s: there is no setting '%s'. See fovead --help.",
            reader->location, name);
    return NULL;
}

static bool apply(Reader *reader, const FvSetting *setting, const char *text)
{
    Source *source = &reader->sources[setting - fv_settings_table];
    FvSettings overridden = {0}; /* such a value is checked all the same */
    FvSettings *target = *source > reader->source ? &overridden : reader->settings;
    if (*source < reader->source) {
        fv_setting_clear(setting, target);
        *source = reader->source;
    }
    FvError expected = {0};
    fv_setting_parse(setting, text, target, &expected);
    fv_setting_clear(setting, &overridden);
    return !fv_failed(&expected) ||
           fv_fail(reader->error, expected.status, "%s: %s must be %s, not '%s'.", reader->location,
                   setting->name, expected.detail, text);
}

static bool read_flags(Reader *reader, char *const *flags)
{
    reader->source = FROM_FLAG;
    snprintf(reader->location, sizeof reader->location, "On the command line");
    for (; *flags; flags++) {
        if (!fv_starts_with(*flags, "--"))
            return fv_fail(reader->error, FV_BAD_REQUEST,
                           "'%s' is neither a command nor a flag. See fovead --help.", *flags);
        const char *name = *flags + 2, *end = strchrnul(name, '=');
        const FvSetting *setting = find(reader, name, end - name);
        if (!setting)
            return false;
        bool value_follows = flags[1] && !fv_starts_with(flags[1], "--");
        const char *text = "yes";
        if (*end)
            text = end + 1;
        else if (value_follows)
            text = *++flags;
        else if (setting->type != FV_SETTING_SWITCH)
            return fv_fail(reader->error, FV_BAD_REQUEST, "--%s needs a value.", setting->name);
        if (!apply(reader, setting, text))
            return false;
    }
    return true;
}

static bool read_variables(Reader *reader)
{
    reader->source = FROM_VARIABLE;
    for (const FvSetting *setting = fv_settings_table; setting->name; setting++) {
        snprintf(reader->location, sizeof reader->location, "FOVEA_%s", setting->name);
        for (char *at = reader->location; *at; at++)
            *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
        const char *text = getenv(reader->location);
        if (text && *text && !apply(reader, setting, text))
            return false;
    }
    return true;
}

/* A line that was copied from a web page has them, at its ends or around its sign. */
static char *without_no_break_spaces(char *line)
{
    const char *value = strchrnul(line, '=');
    value += strspn(value, "= \t\u00a0");
    for (char *at = line; (at = strstr(at, "\u00a0")) && at < value;)
        memset(at, ' ', strlen("\u00a0"));
    for (char *last; (last = strrchr(fv_trim(line), "\u00a0"[0])) && strcmp(last, "\u00a0") == 0;)
        *last = '\0';
    return fv_trim(line);
}

/* Hands inih one line, without its indentation, which it would take for a continuation. */
static char *next_line(char *line, int size, void *argument)
{
    Reader *reader = argument;
    if (!reader->rest || fv_failed(reader->error))
        return NULL;
    snprintf(reader->location, sizeof reader->location, "%s:%d", reader->settings->config,
             ++reader->line);
    char *text = without_no_break_spaces(fv_take_line(&reader->rest));
    if (snprintf(line, size, "%s", *text == '#' ? "" : text) >= size)
        fv_fail(reader->error, FV_BAD_REQUEST, "%s: the line is too long.", reader->location);
    return line;
}

/* Drops a comment after the value, and quotes around it. */
static char *bare_value(char *text)
{
    char *closing = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    for (char *at = closing ? closing : text; *at; at++)
        if (*at == '#' && (at == text || isblank((unsigned char)at[-1]))) {
            *at = '\0';
            break;
        }
    text = fv_trim(text);
    if (!closing || closing[1])
        return text;
    *closing = '\0';
    return text + 1;
}

/* Sections only group the keys for the eye. */
static int take_key(void *argument, const char *section, const char *key, const char *value)
{
    (void)section;
    Reader *reader = argument;
    const FvSetting *setting = find(reader, key, strlen(key));
    if (setting == &fv_settings_table[0])
        fv_fail(reader->error, FV_BAD_REQUEST, "%s: one file cannot name another.",
                reader->location);
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s", value);
    if (!fv_failed(reader->error))
        apply(reader, setting, bare_value(text));
    return true;
}

static bool read_file(Reader *reader)
{
    const char *path = reader->settings->config;
    char *text = fv_read_text_file(path, reader->error);
    if (!text)
        return false;
    reader->source = FROM_FILE;
    reader->rest = text;
    ini_max_line = PATH_MAX;
    int bad_line = ini_parse_stream(next_line, reader, take_key, reader);
    free(text);
    if (bad_line != 0) {
        *reader->error = (FvError){0}; /* reading stops at an error, so this line came first */
        fv_fail(reader->error, FV_BAD_REQUEST,
                "%s:%d: expected 'name = value', a [section] or a # comment.", path, bad_line);
    }
    return !fv_failed(reader->error);
}

bool fv_settings_read(FvSettings *settings, char *const *flags, FvError *error)
{
    *settings = (FvSettings){0};
    Reader reader = {.settings = settings, .error = error};
    for (const FvSetting *setting = fv_settings_table; setting->name; setting++)
        if (setting->preset && !apply(&reader, setting, setting->preset))
            return false;
    if (!read_flags(&reader, flags) || !read_variables(&reader) ||
        (settings->config && !read_file(&reader)))
        return false;
    fv_settings_fit_machine(settings);
    return settings->broker || !settings->blobs ||
           fv_fail(error, FV_BAD_REQUEST, "blobs is for a fleet, so it needs the setting broker.");
}
