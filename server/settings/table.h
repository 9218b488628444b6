/* The one table of settings, and how a row's text becomes its field. */
#pragma once

#include "server/settings/settings.h"

typedef enum {
    FV_SETTING_PATH,    /* a char * */
    FV_SETTING_URL,     /* a char *, which may hold a password */
    FV_SETTING_NAME,    /* a char * */
    FV_SETTING_WORDS,   /* an FvWords */
    FV_SETTING_ENTRIES, /* likewise, but not split at commas or spaces */
    FV_SETTING_GPUS,    /* an FvGpuList */
    FV_SETTING_SWITCH,  /* a bool */
    FV_SETTING_CHOICE,  /* an enum */
    FV_SETTING_NUMBER,  /* an int */
    FV_SETTING_PIXELS,  /* a size_t */
    FV_SETTING_COUNT,   /* likewise, of other things */
    FV_SETTING_BYTES,   /* a size_t */
    FV_SETTING_SECONDS, /* a double */
} FvSettingType;

typedef struct {
    const char *name;
    size_t offset;
    FvSettingType type;
    const char *preset; /* as a user would write it; NULL leaves the field zero */
    const char *help;
    double min, max;
    const char *const *choices; /* ends with NULL */
} FvSetting;

enum { FV_MAX_SETTINGS = 96 };

extern const FvSetting fv_settings_table[]; /* ends with a row of no name */

/* Words are added to those that the field has. The error says what the value should be. */
bool fv_setting_parse(const FvSetting *setting, const char *text, FvSettings *settings,
                      FvError *error);
void fv_setting_clear(const FvSetting *setting, FvSettings *settings);
