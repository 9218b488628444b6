#include "server/request/job_spec.h"

#include "core/axes.h"
#include "ops/pipeline/names.h"
#include "server/common/text.h"
#include "server/request/options.h"

#include <string.h>

/* The pipeline knows nothing of the options, so it cannot see that a key is a typo for one. */
static void suggest_option(const FvQuery *for_steps, FvError *error)
{
    for (int i = 0; i < for_steps->count; i++) {
        const char *key = for_steps->items[i].key;
        FvNames names = {.typed = key};
        for (FvOption option = 0; option < FV_OPTION_COUNT; option++)
            fv_names_offer(&names, fv_option_names[option]);
        if (strcmp(error->parameter, key) == 0 && fv_names_has_guess(&names))
            fv_append(error->detail, sizeof error->detail, " The query also takes '%s'.",
                      names.nearest);
    }
}

/* layout and dtype need no format=npy beside them. */
static bool settle_array(FvOutputOptions *options, FvError *error)
{
    FvWriteOptions *write = &options->write;
    if (!write->layout && !write->dtype)
        return true;
    const char *option = write->layout ? "layout" : "dtype";
    if (options->form != FV_REPLY_DEFAULT && write->format != FV_FORMAT_NPY)
        return fv_fail_parameter(error, FV_BAD_REQUEST, option,
                                 "%s shapes an array. Ask for format=npy, or leave it out.",
                                 option);
    options->form = FV_REPLY_FILE;
    write->format = FV_FORMAT_NPY;
    return !write->dtype || !write->depth || write->depth == 32 ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "depth",
                             "depth=%d gives integers, and dtype gives floats. Leave one out.",
                             write->depth);
}

static bool settle_output_options(FvJobSpec *spec, int output, FvError *error)
{
    FvOutputOptions *options = &spec->outputs[output];
    if (!settle_array(options, error))
        return false;
    FvLineage lineage = fv_plan_lineage(spec->plan, output);
    const FvOpDef *last =
        lineage.length > 0 ? fv_plan_op(spec->plan, fv_last_step(&lineage)) : NULL;
    bool measures = last && last->measures;
    if (last && last->draws && !spec->read.all_pages && options->write.format <= FV_FORMAT_PNG &&
        !options->write.depth) {
        options->write.format = FV_FORMAT_PNG;
        options->write.depth = 8;
    }
    /* Whatever else the client accepts, only PNG and TIFF have 1 bit, and WebP has only 8. */
    bool may_be_png = options->acceptable ? options->acceptable >> FV_FORMAT_PNG & 1
                                          : options->is_for_web && !options->write.format;
    int depth = options->write.depth;
    bool is_too_deep = depth == 16 && options->write.format == FV_FORMAT_WEBP;
    if ((depth == 1 || is_too_deep) && may_be_png && !spec->read.all_pages &&
        options->write.format != FV_FORMAT_TIFF) {
        options->write.format = FV_FORMAT_PNG;
        options->acceptable = 0;
    }
    if (options->form == FV_REPLY_DEFAULT)
        options->form = measures ? FV_REPLY_JSON : FV_REPLY_FILE;
    if (options->form == FV_REPLY_FILE && options->write.format == FV_FORMAT_CSV && measures)
        options->form = FV_REPLY_TABLE;
    if (!spec->read.all_pages || options->form != FV_REPLY_FILE)
        return true;
    if (options->write.format == FV_FORMAT_DEFAULT || spec->negotiated)
        options->write.format = FV_FORMAT_TIFF;
    return options->write.format == FV_FORMAT_TIFF || fv_format_animates(options->write.format) ||
           fv_fail_parameter(
               error, FV_BAD_REQUEST, "format",
               "page=all gives tiff, gif or webp, or findings as json or csv. For %s, ask for one "
               "page at a time.",
               fv_format_name(options->write.format));
}

/* With axes or a series, the pages are the time points, all of which are taken anyway. */
static bool settle_time(FvReadOptions *read, FvError *error)
{
    if ((!fv_is_stack(read->axes) && !read->series) || read->page == FV_ONLY_PAGE)
        return true;
    if (fv_is_stack(read->axes) && !fv_has_axis(read->axes, 't'))
        return fv_fail_parameter(
            error, FV_BAD_REQUEST, "page",
            "axes=%s reads the file as a whole, and page takes it apart. Leave "
            "one of them out. The step slice takes one plane of a volume.",
            read->axes.letters);
    read->pages_are_times = !read->all_pages;
    read->page = read->all_pages ? FV_ONLY_PAGE : read->page;
    read->all_pages = false;
    return true;
}

bool fv_job_spec_settle(FvJobSpec *spec, const FvChain *chains, int count, FvError *error)
{
    spec->plan = fv_plan_create(chains, count, error);
    if (spec->plan && !settle_time(&spec->read, error))
        return false;
    if (spec->plan && spec->dpr != 0 && spec->dpr != 1 &&
        !fv_plan_scale_lengths(spec->plan, spec->dpr, error))
        return false;
    for (int i = 0; spec->plan && i < fv_plan_output_count(spec->plan); i++)
        if (!settle_output_options(spec, i, error))
            return fv_blame_chain(fv_plan_lineage(spec->plan, i).name, error);
    if (spec->plan && spec->bundle != FV_UNBUNDLED && !fv_plan_lineage(spec->plan, 0).name[0])
        return fv_fail_parameter(error, FV_BAD_REQUEST, "bundle",
                                 "bundle is for a pipeline that has \"outputs\". Leave it out, or "
                                 "name the outputs.");
    return spec->plan != NULL;
}

/* Reads the options, and leaves the rest in `for_steps`. */
static bool read_query(FvJobSpec *spec, const FvQuery *query, FvQuery *for_steps, FvError *error)
{
    for (int i = 0; i < query->count; i++) {
        FvArgument argument = query->items[i];
        int option = fv_find_option(argument);
        if (option < 0) {
            for_steps->items[for_steps->count++] = argument;
            continue;
        }
        if (spec->in_query & (1u << option))
            return fv_fail_parameter(error, FV_BAD_REQUEST, argument.key,
                                     "The query gives '%s' twice.", argument.key);
        spec->in_query |= 1u << option;
        if (!fv_option_parse(spec, &spec->output_options, option, argument.value, error))
            return false;
    }
    return true;
}

bool fv_job_spec_parse(FvJobSpec *spec, const char *steps, const FvQuery *query, const char *accept,
                       const FvSettings *settings, FvError *error)
{
    *spec = (FvJobSpec){.read = {.max_pixels = settings->max_pixels, .page = FV_ONLY_PAGE},
                        .accept = accept,
                        .max_steps = settings->max_steps,
                        .prefers_avif = settings->prefer_avif};
    FvQuery for_steps = {0};
    if (!read_query(spec, query, &for_steps, error))
        return false;
    if (!*steps && for_steps.count == 0)
        return true;
    FvChain chain = {.name = "", .is_output = true};
    if (*steps)
        chain.steps =
            fv_pipeline_parse(steps, for_steps.items, for_steps.count, settings->max_steps, error);
    else
        fv_fail_parameter(error, FV_BAD_REQUEST, for_steps.items[0].key,
                          "\"%.40s\" is not an option of the query, and the path has no step that "
                          "could take it. Name one, as in /v1/run/gaussian?sigma=2.",
                          for_steps.items[0].key);
    if (!chain.steps) {
        suggest_option(&for_steps, error);
        return false;
    }
    spec->outputs[0] = spec->output_options;
    return fv_job_spec_settle(spec, &chain, 1, error);
}

void fv_digest_add_run(FvDigest *digest, const char *steps, const FvQuery *query)
{
    fv_digest_add_text(digest, steps);
    for (int i = 0; i < query->count; i++) {
        fv_digest_add_text(digest, query->items[i].key);
        fv_digest_add_text(digest, query->items[i].value);
    }
}
