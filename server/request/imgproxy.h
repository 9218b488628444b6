/* The front end for imgproxy's processing options, as in rs:fill:300:200/q:70. */
#pragma once

#include "ops/imgproxy/step.h"
#include "server/request/job_spec.h"

enum { FV_MAX_FILENAME = 200, FV_MAX_OWN_PRESETS = 8 };

/* It holds no pointer into the URL. */
typedef struct {
    /* What decides the result. Its bytes name that in the cache, whatever the options' order. */
    struct {
        FvImgproxyStep step;
        char trim_color[12], background[12], format[8]; /* as our parameters take them, or empty */
        double quality, qualities[FV_FORMAT_COUNT], max_bytes; /* 0 where not given */
        bool auto_rotate, strip_metadata, keep_copyright, strip_color_profile;
    } image;
    const char *own_presets[FV_MAX_OWN_PRESETS]; /* entries' values in the setting `preset` */
    int own_preset_count;

    FvHex cache_buster;
    double expires; /* or 0 */
    char filename[FV_MAX_FILENAME + 1];
    bool is_attachment;
} FvImgproxyOptions;

/* Sets imgproxy's defaults, and then those of the preset `default`. */
bool fv_imgproxy_begin(FvImgproxyOptions *options, const FvSettings *settings, FvError *error);
/* Reads options up to the first segment with no colon, and gives the text from there, or NULL. It
 * writes into what comes before. */
char *fv_imgproxy_read(FvImgproxyOptions *options, char *text, const FvSettings *settings,
                       FvError *error);
/* The same for a text that must hold only options. */
bool fv_imgproxy_read_preset(FvImgproxyOptions *options, const char *text,
                             const FvSettings *settings, FvError *error);
bool fv_imgproxy_set_format(FvImgproxyOptions *options, const char *extension, FvError *error);

/* Completes a spec that has the presets' query, and no plan. `steps` are the presets' too. */
bool fv_imgproxy_settle(FvJobSpec *spec, const FvImgproxyOptions *options, const char *steps,
                        const FvSettings *settings, FvError *error);

/* With or without padding. False if it is not base64url, does not fit, or holds a NUL. */
bool fv_base64url_decode_text(char *text, size_t size, const char *encoded);
