/* Makes a job's spec of imgproxy's options. */
#include "ops/pipeline/step_list.h"
#include "server/request/imgproxy.h"
#include "server/request/options.h"
#include "server/sources/path.h"

static bool set_if_given(FvStepList *list, const char *key, const char *value, FvError *error)
{
    return !*value || fv_step_list_set(list, key, value, error);
}

static bool add_step(FvStepList *list, const FvImgproxyOptions *options, const FvSettings *settings,
                     FvError *error)
{
    const FvImgproxyStep *step = &options->image.step;
    if (!fv_step_list_add(list, fv_op_imgproxy.name, error))
        return false;
    list->items[list->count - 1].unlisted = &fv_op_imgproxy;
    list->items[list->count - 1].args = step;
    char watermark[2 * FV_MAX_PATH] = "";
    if (step->watermark_opacity > 0)
        snprintf(watermark, sizeof watermark, "@%s", settings->imgproxy_watermark);
    return set_if_given(list, "trim_key", step->trims ? "magenta" : "", error) &&
           set_if_given(list, "trim_color", options->image.trim_color, error) &&
           set_if_given(list, "background", options->image.background, error) &&
           set_if_given(list, "watermark", watermark, error);
}

/* What the URL gives overrules a preset's query, and that overrules imgproxy's defaults. */
static bool set_options(FvJobSpec *spec, const FvImgproxyOptions *options, FvError *error)
{
    FvOutputOptions *output = &spec->output_options;
    FvWriteOptions *write = &output->write;
    const typeof(options->image) *image = &options->image;
    if (*image->format && !fv_option_parse(spec, output, FV_OPTION_FORMAT, image->format, error))
        return false;
    if (image->quality > 0)
        write->quality = (int)image->quality;
    else if (!(spec->in_query & (1u << FV_OPTION_QUALITY)))
        for (int i = 0; i < FV_FORMAT_COUNT; i++)
            output->qualities[i] = (uint8_t)image->qualities[i];
    if (image->max_bytes > 0) {
        write->max_bytes = (int)image->max_bytes;
        output->may_exceed_max_bytes = true;
    }
    if (!(spec->in_query & (1u << FV_OPTION_METADATA)))
        write->keeps_credits = image->keep_copyright || !image->strip_metadata;
    if (!image->strip_color_profile) {
        write->to_srgb = false;
        spec->in_query |= 1u << FV_OPTION_ICC;
    }
    write->depth = write->depth ? write->depth : 8;
    spec->read.takes_first_page = true;
    spec->read.ignores_orientation = !image->auto_rotate;
    return true;
}

bool fv_imgproxy_settle(FvJobSpec *spec, const FvImgproxyOptions *options, const char *steps,
                        const FvSettings *settings, FvError *error)
{
    FvStepList list = {0};
    FvChain chain = {.name = "", .is_output = true};
    if (set_options(spec, options, error) && fv_step_list_parse(&list, steps, error) &&
        add_step(&list, options, settings, error))
        chain.steps = fv_pipeline_build(list.items, list.count, settings->max_steps, error);
    fv_step_list_free(&list);
    spec->outputs[0] = spec->output_options;
    return chain.steps && fv_job_spec_settle(spec, &chain, 1, error);
}
