#include "server/jobs/inputs.h"

#include "server/multipart.h"
#include "server/text.h"

#include <stdlib.h>

static int part_count(const FvJob *job)
{
    return job->parts ? fv_pipeline_part_count(job->order.pipeline) : 0;
}

static bool blame_part(FvJob *job, int index)
{
    FvError cause = job->error;
    const char *name = fv_pipeline_part_name(job->order.pipeline, index);
    job->error = (FvError){0};
    return fv_fail_parameter(&job->error, cause.status, name, "In the part '%s': %s", name,
                             cause.detail);
}

static FvSource *open_file(FvJob *job, FvBytes file, int page)
{
    FvReadOptions options = job->order.read;
    options.page = page;
    return fv_source_open(job->device, file, &options, &job->error);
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

static bool open_form(FvJob *job)
{
    const FvOrder *order = &job->order;
    FvForm form;
    if (!fv_form_parse(&form, order->content_type, order->body, &job->error))
        return false;
    const FvPart *image = fv_form_find(&form, "image");
    if (!image)
        return lacks_image(&form, &job->error);
    job->image = open_file(job, image->content, order->read.page);
    if (!job->image)
        return false;
    for (int i = 0; i < part_count(job); i++) {
        const FvPart *part = fv_form_find(&form, fv_pipeline_part_name(order->pipeline, i));
        if (!part)
            continue; /* the run knows whether its step can do without */
        job->parts[i] = open_file(job, part->content, FV_ONLY_PAGE);
        if (!job->parts[i])
            return blame_part(job, i);
    }
    return true;
}

bool fv_inputs_open(FvJob *job)
{
    const FvOrder *order = &job->order;
    job->parts = calloc(fv_pipeline_part_count(order->pipeline) + 1, sizeof(FvSource *));
    if (!job->parts)
        return fv_fail(&job->error, FV_OUT_OF_MEMORY, "There is no memory for the job.");
    if (fv_is_form(order->content_type, order->body))
        return open_form(job);
    job->image = open_file(job, order->body, order->read.page);
    return job->image != NULL;
}

size_t fv_inputs_host_bytes(const FvJob *job)
{
    size_t bytes = fv_source_header(job->image)->host_bytes;
    for (int i = 0; i < part_count(job); i++)
        if (job->parts[i])
            bytes += fv_source_header(job->parts[i])->host_bytes;
    return bytes;
}

bool fv_inputs_decode(FvJob *job)
{
    if (!fv_source_decode(job->image, &job->watch, &job->error))
        return false;
    for (int i = 0; i < part_count(job); i++)
        if (job->parts[i] && !fv_source_decode(job->parts[i], &job->watch, &job->error))
            return blame_part(job, i);
    return true;
}

void fv_inputs_close(FvJob *job)
{
    for (int i = 0; i < part_count(job); i++)
        fv_source_close(job->parts[i]);
    free(job->parts);
    fv_source_close(job->image);
    job->parts = NULL;
    job->image = NULL;
}
