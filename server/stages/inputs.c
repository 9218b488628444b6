#include "server/stages/inputs.h"

#include "core/arena.h"
#include "core/axes.h"
#include "server/common/text.h"
#include "server/request/multipart.h"
#include "server/stages/fetches.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_REDRAWN_OVERLAY = 2048 };

typedef struct {
    FvBytes file;   /* empty for a part that the request lacks */
    FvInput *input; /* of the present page */
} Part;

struct FvInputs {
    FvReduction reduction; /* of the image, by its decoder */
    FvCachedImage *cached; /* the image, where it needs no decoding */
    FvCachedImage *kept;   /* the image, where this job copies it to the cache */
    FvPageCursor cursor;   /* in the image, with page=all */
    FvSandbox sandbox;
    int count;
    Part parts[]; /* as the plan numbers them, so the image is the first */
};

bool fv_inputs_blame(FvJob *job, int index)
{
    if (index == 0)
        return false;
    FvError cause = job->error;
    const char *name = fv_plan_part_name(job->spec.plan, index);
    job->error = (FvError){0};
    return fv_fail_parameter(&job->error, cause.status, name, "In the part '%s': %s", name,
                             cause.detail);
}

static bool find_stored(FvJob *job, int part, const char *id)
{
    return fv_fetches_add(job, part, fv_store_origin(job->context->store), id);
}

static bool lacks_image(const FvForm *form, FvError *error)
{
    char names[256] = "";
    for (int i = 0; i < form->count; i++)
        fv_append(names, sizeof names, "%s'%s'", i ? ", " : "", form->parts[i].name);
    return fv_fail_parameter(error, FV_BAD_REQUEST, "image",
                             "The form has no part named 'image', as from curl -F image=@FILE. "
                             "Its parts: %s.",
                             form->count ? names : "none");
}

bool fv_inputs_read_form(const FvJobSpec *spec, FvForm *form, FvError *error)
{
    form->count = 0;
    if (spec->form)
        *form = *spec->form;
    if (spec->form || !fv_is_form(spec->content_type, spec->body))
        return true;
    return fv_form_parse(form, spec->content_type, spec->body, error) &&
           (spec->stored.text[0] || fv_form_find(form, FV_IMAGE_PART) || lacks_image(form, error));
}

static bool find_image(FvJob *job, FvForm *form)
{
    const FvJobSpec *spec = &job->spec;
    Part *given = &job->inputs->parts[0];
    if (!fv_inputs_read_form(spec, form, &job->error))
        return false;
    if (spec->stored.text[0] && !job->context->store)
        return fv_fail(&job->error, FV_NOT_FOUND, "This daemon stores no images. Send the file.");
    if (spec->stored.text[0])
        return find_stored(job, 0, spec->stored.text);
    const FvPart *image = fv_form_find(form, FV_IMAGE_PART);
    job->file = given->file = image ? image->content : spec->body;
    return true;
}

/* One that is absent is left to the run, which knows whether its step can do without. */
static void find_part(FvJob *job, const FvForm *form, int index)
{
    Part *given = &job->inputs->parts[index];
    const char *name = fv_plan_part_name(job->spec.plan, index);
    const FvPart *part = fv_form_find(form, name);
    if (part)
        given->file = part->content;
    else if (job->context->store && fv_is_id(name) && !fv_fetches_find(job, index))
        find_stored(job, index, name);
}

bool fv_inputs_find(FvJob *job)
{
    int count = fv_plan_part_count(job->spec.plan);
    job->inputs = fv_calloc(sizeof(FvInputs) + count * sizeof(Part), &job->error);
    if (!job->inputs)
        return false;
    job->inputs->count = count;
    FvForm form;
    form.count = 0;
    if (!find_image(job, &form))
        return false;
    for (int i = 1; i < count; i++)
        find_part(job, &form, i);
    return !fv_failed(&job->error);
}

/* The key does not say how a table was read, a drawing drawn or a photo turned, and all pages would
 * only push others' images out.
 * A source's original is often decoded only once, and for JPEG and PNG the copy would add much to
 * that. */
bool fv_inputs_use_cache(const FvJob *job)
{
    const FvJobSpec *spec = &job->spec;
    bool is_quick = job->header.format == FV_FORMAT_JPEG || job->header.format == FV_FORMAT_PNG;
    return fv_fetches_find(job, 0) && (spec->stored.text[0] || !is_quick) &&
           !spec->read.all_pages && !job->inputs->reduction.is_redrawn && !spec->read.column[0] &&
           !spec->read.decimal && spec->read.has_header == FV_UNSPECIFIED &&
           !spec->read.ignores_orientation && !spec->read.rate && !spec->read.series;
}

static FvImageCacheKey cache_key(const FvJob *job)
{
    const FvInputs *inputs = job->inputs;
    return (FvImageCacheKey){fv_fetches_find(job, 0)->revision.version, job->spec.read.page,
                             inputs->reduction.factor, job->header.description.axes};
}

static void close_inputs(FvInputs *inputs)
{
    for (int i = 0; i < inputs->count; i++) {
        fv_input_close(inputs->parts[i].input);
        inputs->parts[i].input = NULL;
    }
}

/* has_alpha=true must be true of the image or of a part. */
static bool check_alpha(FvJob *job)
{
    bool is_met = job->spec.read.has_alpha != FV_YES;
    for (int i = 0; i < job->inputs->count; i++)
        is_met |= fv_input_header(fv_inputs_get(job, i))->shape.alpha != FV_NO_ALPHA;
    return is_met || fv_fail_parameter(&job->error, FV_UNUSABLE, "has_alpha",
                                       "Alpha is the last of 2 or 4 real channels, and the image "
                                       "has %d. Leave has_alpha out.",
                                       job->header.shape.channels);
}

/* An SVG logo that a step would enlarge is drawn large enough for the image after its resize. */
static void enlarge_overlays(FvJob *job, FvResampling resampling)
{
    double width = job->header.shape.width / (resampling.x > 0 ? resampling.x : 1);
    double height = job->header.shape.height / (resampling.y > 0 ? resampling.y : 1);
    for (int i = 1; i < job->inputs->count; i++) {
        FvInput *input = job->inputs->parts[i].input;
        if (!input || fv_input_header(input)->format != FV_FORMAT_SVG)
            continue;
        FvImage own = fv_input_header(input)->shape;
        double factor =
            fv_plan_overlay_share(job->spec.plan, i) * fmin(width / own.width, height / own.height);
        factor = fmin(factor, (double)LONGEST_REDRAWN_OVERLAY / FV_MAX(own.width, own.height));
        if (factor > 1)
            fv_input_fit(input, (FvResampling){1 / factor, 1 / factor});
    }
}

/* A part that has time points keeps step with the image. */
static bool follow_time(FvJob *job, Part *part, FvReadOptions options)
{
    int count = fv_input_header(part->input)->page_count;
    const FvInput *image = job->inputs->parts[0].input;
    const FvHeader *header = fv_input_header(image);
    int images_count = fv_is_stack(header->description.axes) ? header->page_count : 1;
    if (count == 1 || !fv_is_stack(fv_input_header(part->input)->description.axes))
        return true;
    if (count != images_count)
        return fv_fail(&job->error, FV_UNUSABLE,
                       "It has %d time points, and the image has %d. Send as many, or one for all.",
                       count, images_count);
    options.pages_are_times = true;
    options.all_pages = job->spec.read.all_pages;
    options.page = options.all_pages ? job->page : FV_MAX(job->spec.read.page, 0);
    fv_input_close(part->input);
    part->input = fv_input_open(job->context->device, part->file, &options, &job->error);
    return part->input != NULL;
}

bool fv_inputs_open(FvJob *job)
{
    FvInputs *inputs = job->inputs;
    close_inputs(inputs);
    FvReadOptions options = job->spec.read;
    inputs->sandbox = (FvSandbox){job->context->helpers, job->spec.owner.text, &job->cancel};
    options.sandbox = inputs->sandbox.helpers ? &inputs->sandbox : NULL;
    options.may_animate = true;
    if (job->spec.read.all_pages) {
        options.page = job->page;
        options.cursor = &inputs->cursor;
    }
    for (int i = 0; i < inputs->count; i++) {
        Part *given = &inputs->parts[i];
        const FvFetch *fetched = fv_fetches_find(job, i);
        if (fetched)
            given->file = fetched->bytes;
        if (i > 0 && !given->file.data)
            continue;
        given->input = fv_input_open(job->context->device, given->file, &options, &job->error);
        if (!given->input || (i > 0 && !follow_time(job, given, options)))
            return fv_inputs_blame(job, i);
        options.image_axes = fv_input_header(inputs->parts[0].input)->description.axes;
        options.page = FV_ONLY_PAGE;
        options.all_pages = options.may_animate = options.pages_are_times = false;
        options.cursor = NULL;
        options.series = 0;
        options.table = FV_TABLE_AS_KERNEL;
        options.is_part = true;
    }
    FvInput *image = inputs->parts[0].input;
    job->header = *fv_input_header(image);
    FvResampling resampling = fv_plan_resampling(job->spec.plan, job->header.shape);
    inputs->reduction = fv_input_fit(image, resampling);
    enlarge_overlays(job, resampling);
    if (fv_inputs_use_cache(job))
        inputs->cached = fv_image_cache_find(job->context->image_cache, cache_key(job));
    return check_alpha(job);
}

const FvInput *fv_inputs_get(const FvJob *job, int part)
{
    const Part *parts = job->inputs->parts;
    return parts[part].input ? parts[part].input : parts[0].input;
}

/* NULL if there is nothing to decode. */
static FvInput *undecoded(const FvInputs *inputs, int part)
{
    return part == 0 && inputs->cached ? NULL : inputs->parts[part].input;
}

size_t fv_inputs_host_bytes(const FvJob *job)
{
    size_t bytes = 0;
    for (int i = 0; i < job->inputs->count; i++)
        if (undecoded(job->inputs, i))
            bytes += fv_input_header(undecoded(job->inputs, i))->host_bytes;
    return bytes;
}

bool fv_inputs_decode(FvJob *job)
{
    for (int i = 0; i < job->inputs->count; i++) {
        FvInput *input = undecoded(job->inputs, i);
        if (input && !fv_input_decode(input, &job->cancel, &job->error))
            return fv_inputs_blame(job, i);
    }
    return true;
}

void fv_inputs_load(FvJob *job, FvExec *x, FvPlanRun *run, bool is_unchecked)
{
    FvInputs *inputs = job->inputs;
    FvDescribedImage *parts = fv_host_scratch(x, inputs->count * sizeof *parts);
    if (!parts)
        return;
    for (int i = inputs->count - 1; i >= 0; i--) {
        if (undecoded(inputs, i))
            parts[i].image =
                (is_unchecked ? fv_input_load_unchecked : fv_input_load)(inputs->parts[i].input, x);
        if (!inputs->parts[i].input)
            continue;
        const FvHeader *header = fv_input_header(inputs->parts[i].input);
        parts[i].description = header->description;
        if (header->warning)
            job->header.warning = header->warning;
    }
    const FvHeader *header = fv_input_header(inputs->parts[0].input);
    if (inputs->cached) {
        parts[0].image = fv_image_cache_pixels(inputs->cached);
        parts[0].image.alpha = header->shape.alpha; /* has_alpha may differ this time */
        if (fv_image_cache_warning(inputs->cached))
            job->header.warning = fv_image_cache_warning(inputs->cached);
    } else if (fv_inputs_use_cache(job) && fv_is_live(x)) {
        inputs->kept = fv_image_cache_insert(job->context->image_cache, cache_key(job), x,
                                             parts[0].image, header->warning);
    }
    run->parts = parts;
    run->reduction = inputs->reduction;
}

void fv_inputs_close(FvJob *job)
{
    FvInputs *inputs = job->inputs;
    if (!inputs)
        return;
    fv_image_cache_release(job->context->image_cache, inputs->cached, false);
    fv_image_cache_release(job->context->image_cache, inputs->kept, !fv_failed(&job->error));
    close_inputs(inputs);
    fv_page_cursor_close(&inputs->cursor, job->context->device);
    free(inputs);
    job->inputs = NULL;
}
