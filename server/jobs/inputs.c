#include "server/jobs/inputs.h"

#include "core/arena.h"
#include "server/multipart.h"
#include "server/text.h"

#include <stdlib.h>

typedef struct {
    FvSource *source; /* NULL for a part that the request lacks */
    FvBytes mapping;  /* of a stored file */
    FvHex blob;
} Input;

struct FvInputs {
    Input image;
    FvReduction reduction; /* of the image, by its decoder */
    FvHotImage *cached;    /* the image, where it needs no decoding */
    FvHotImage *kept;      /* the image, where this job copies it to the cache */
    int part_count;
    Input parts[]; /* one for each that the pipeline names */
};

static bool blame_part(FvJob *job, int index)
{
    FvError cause = job->error;
    const char *name = fv_pipeline_part_name(job->order.pipeline, index);
    job->error = (FvError){0};
    return fv_fail_parameter(&job->error, cause.status, name, "In the part '%s': %s", name,
                             cause.detail);
}

static bool open_file(FvJob *job, Input *input, FvBytes file, int page)
{
    FvReadOptions options = job->order.read;
    options.page = page;
    if (input != &job->inputs->image)
        options.table = FV_TABLE_AS_KERNEL;
    input->source = fv_source_open(job->site->device, file, &options, &job->error);
    return input->source != NULL;
}

static bool open_stored(FvJob *job, Input *input, const char *id, int page)
{
    FvItem item = {.key = {FV_ITEM_IMAGE, job->order.owner}};
    snprintf(item.key.id.text, sizeof item.key.id.text, "%s", id);
    if (fv_store_find(job->site->store, &item, &job->error))
        input->mapping = fv_store_map_content(job->site->store, &item, &job->error);
    json_decref(item.about);
    input->blob = item.blob;
    return input->mapping.data && open_file(job, input, input->mapping, page);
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

static bool open_image(FvJob *job, FvForm *form)
{
    const FvOrder *order = &job->order;
    if (order->stored.text[0])
        return open_stored(job, &job->inputs->image, order->stored.text, order->read.page);
    job->file = order->body;
    if (fv_is_form(order->content_type, order->body)) {
        if (!fv_form_parse(form, order->content_type, order->body, &job->error))
            return false;
        const FvPart *image = fv_form_find(form, "image");
        if (!image)
            return lacks_image(form, &job->error);
        job->file = image->content;
    }
    return open_file(job, &job->inputs->image, job->file, order->read.page);
}

/* One that is absent is left to the run, which knows whether its step can do without. */
static bool open_part(FvJob *job, const FvForm *form, int index)
{
    Input *input = &job->inputs->parts[index];
    const char *name = fv_pipeline_part_name(job->order.pipeline, index);
    const FvPart *part = fv_form_find(form, name);
    if (part)
        return open_file(job, input, part->content, FV_ONLY_PAGE);
    return !job->site->store || !fv_is_hex(name) || open_stored(job, input, name, FV_ONLY_PAGE);
}

/* The key does not say which column of a table was read. */
static bool may_be_hot(const FvJob *job)
{
    const FvReadOptions *read = &job->order.read;
    return job->inputs->image.mapping.data && !read->column[0] && !read->decimal;
}

static FvHotKey hot_key(const FvJob *job)
{
    return (FvHotKey){job->inputs->image.blob, job->order.read.page, job->inputs->reduction.factor};
}

bool fv_inputs_open(FvJob *job)
{
    const FvPipeline *pipeline = job->order.pipeline;
    int part_count = fv_pipeline_part_count(pipeline);
    FvInputs *inputs = job->inputs = calloc(1, sizeof *inputs + part_count * sizeof(Input));
    if (!inputs)
        return fv_fail(&job->error, FV_OUT_OF_MEMORY, "There is no memory for the job.");
    inputs->part_count = part_count;
    FvForm form;
    form.count = 0;
    if (!open_image(job, &form))
        return false;
    for (int i = 0; i < part_count; i++)
        if (!open_part(job, &form, i))
            return blame_part(job, i);

    job->image = inputs->image.source;
    job->header = *fv_source_header(job->image);
    inputs->reduction =
        fv_source_shrink(job->image, fv_pipeline_reducible_by(pipeline, job->header.shape));
    if (may_be_hot(job))
        inputs->cached = fv_hot_find(job->site->hot, hot_key(job));
    return true;
}

size_t fv_inputs_host_bytes(const FvJob *job)
{
    const FvInputs *inputs = job->inputs;
    size_t bytes = inputs->cached ? 0 : fv_source_header(job->image)->host_bytes;
    for (int i = 0; i < inputs->part_count; i++)
        if (inputs->parts[i].source)
            bytes += fv_source_header(inputs->parts[i].source)->host_bytes;
    return bytes;
}

bool fv_inputs_decode(FvJob *job)
{
    FvInputs *inputs = job->inputs;
    if (!inputs->cached && !fv_source_decode(job->image, &job->watch, &job->error))
        return false;
    for (int i = 0; i < inputs->part_count; i++) {
        FvSource *part = inputs->parts[i].source;
        if (part && !fv_source_decode(part, &job->watch, &job->error))
            return blame_part(job, i);
    }
    return true;
}

void fv_inputs_load(FvJob *job, FvExec *x, FvRun *run)
{
    FvInputs *inputs = job->inputs;
    int count = inputs->part_count;
    FvImage *parts = count ? fv_host_scratch(x, count * sizeof *parts) : NULL;
    for (int i = 0; parts && i < count; i++)
        if (inputs->parts[i].source)
            parts[i] = fv_source_load(inputs->parts[i].source, x);
    run->parts = parts;
    run->reduction = inputs->reduction;
    run->input = inputs->cached ? fv_hot_pixels(inputs->cached) : fv_source_load(job->image, x);
    if (may_be_hot(job) && !inputs->cached && fv_is_live(x))
        inputs->kept = fv_hot_keep(job->site->hot, hot_key(job), x, run->input);
}

static void close_input(Input *input)
{
    fv_source_close(input->source);
    fv_store_unmap(input->mapping);
}

void fv_inputs_close(FvJob *job)
{
    FvInputs *inputs = job->inputs;
    if (!inputs)
        return;
    fv_hot_release(job->site->hot, inputs->cached, false);
    fv_hot_release(job->site->hot, inputs->kept, !fv_failed(&job->error));
    for (int i = 0; i < inputs->part_count; i++)
        close_input(&inputs->parts[i]);
    close_input(&inputs->image);
    free(inputs);
    job->inputs = NULL;
    job->image = NULL;
}
