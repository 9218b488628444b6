/* Up to the end of a lane's work: settles each output's format, and takes its result. */
#include "server/stages/output_state.h"

#include "core/arena.h"
#include "core/axes.h"
#include "server/request/accept.h"
#include "server/stages/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool gives_peaks(const FvPlan *plan, const FvLineage *lineage)
{
    for (int i = lineage->length - 1; i >= 0; i--) {
        FvResultKind gives = fv_plan_op(plan, lineage->steps[i])->gives;
        if (gives == FV_GIVES_PEAKS || gives == FV_GIVES_IMAGE)
            return gives == FV_GIVES_PEAKS;
    }
    return false;
}

bool fv_outputs_create(FvJob *job)
{
    const FvJobSpec *spec = &job->spec;
    int count = fv_plan_output_count(spec->plan);
    FvOutputs *outputs = job->outputs = calloc(1, sizeof *outputs + count * sizeof(FvOutput));
    if (!outputs)
        return fv_out_of_memory(&job->error);
    FvPool *pool = job->context->device->host_pool;
    outputs->bundle.bytes.pool = pool;
    outputs->count = count;
    for (int i = 0; i < count; i++) {
        FvOutput *output = &outputs->items[i];
        *output = (FvOutput){.options = spec->outputs[i],
                             .lineage = fv_plan_lineage(spec->plan, i),
                             .range = {.low = NAN, .high = NAN},
                             .pages.file.pool = pool};
        output->options.write.has_peaks = gives_peaks(spec->plan, &output->lineage);
    }
    return true;
}

void fv_outputs_close_page(FvJob *job)
{
    for (int i = 0; i < job->outputs->count; i++) {
        FvOutput *output = &job->outputs->items[i];
        fv_sink_close(output->sink);
        fv_output_drop_values(output);
        free(output->text);
        free(output->report);
        output->sink = NULL;
        output->text = output->report = NULL;
    }
}

void fv_outputs_drop_files(FvJob *job)
{
    fv_outputs_close_page(job);
    for (int i = 0; i < job->outputs->count; i++)
        fv_pages_free(&job->outputs->items[i].pages);
}

void fv_outputs_free(FvJob *job)
{
    if (!job->outputs)
        return;
    fv_outputs_drop_files(job);
    fv_buffer_free(&job->outputs->bundle.bytes);
    free(job->outputs->bounds);
    free(job->outputs);
    job->outputs = NULL;
    job->reply = (FvBytes){0};
    job->media_type = NULL;
}

bool fv_outputs_animate(FvJob *job)
{
    FvOutputOptions settled[FV_MAX_OUTPUTS];
    for (int i = 0; i < job->outputs->count; i++) {
        settled[i] = job->outputs->items[i].options;
        if (!fv_accept_choose_animated(&settled[i], job->header.format))
            return false;
    }
    for (int i = 0; i < job->outputs->count; i++)
        job->outputs->items[i].options = settled[i];
    return true;
}

/* Other pages than time points have had their format checked with the request. */
static bool holds_all_pages(FvJob *job, const FvOutput *output)
{
    FvFormat format = fv_sink_format(output->sink);
    const FvHeader *header = fv_input_header(fv_inputs_get(job, output->lineage.part));
    return !job->spec.read.all_pages || fv_sink_is_time_lapse(output->sink) ||
           fv_output_animates(job, output) ||
           (format == FV_FORMAT_TIFF && !fv_is_stack(header->description.axes)) ||
           fv_fail_parameter(
               &job->error, FV_UNUSABLE, "format",
               "The stack has %d time points, and this %s file would hold one. Ask for "
               "tiff or npy, or choose one, as in axes=%s&page=0.",
               job->header.page_count, fv_format_name(format),
               job->header.description.axes.letters);
}

bool fv_outputs_open_page(FvJob *job)
{
    FvOutputs *outputs = job->outputs;
    for (int i = 0; i < outputs->count; i++) {
        FvOutput *output = &outputs->items[i];
        outputs->deliveries[i] =
            (FvDelivery){.form = FV_DELIVER_NOTHING, .type = FV_F32, .keeps_alpha = true};
        if (output->options.form != FV_REPLY_FILE)
            continue;
        if (output->options.is_for_web)
            fv_accept_choose_for_web(&output->options, &job->header);
        FvWriteOptions write = output->options.write;
        if (output->options.qualities[write.format])
            write.quality = output->options.qualities[write.format];
        output->sink = fv_sink_open(job->context->device, &write,
                                    fv_inputs_get(job, output->lineage.part), &job->error);
        if (!output->sink || !holds_all_pages(job, output))
            return fv_blame_chain(output->lineage.name, &job->error);
        outputs->deliveries[i] = fv_sink_delivery(output->sink);
        outputs->deliveries[i].shared_range = output->shares_range ? &output->range : NULL;
    }
    return true;
}

const FvDelivery *fv_outputs_deliveries(const FvJob *job)
{
    return job->outputs->deliveries;
}

static void note_rate(FvOutput *output, FvImage result, const FvDescription *description)
{
    FvFileNotes *notes = &output->notes;
    FvBins bins = description->bins;
    notes->rate = fv_is_signal_or_its_spectrum(result) ? description->rate : 0;
    notes->bin_width = bins.count == result.width ? notes->rate / bins.length : 0;
}

/* Whoever measures a recording does not expect its millions of samples back. */
static bool omits_values(const FvJob *job, const FvOutput *output)
{
    FvYesNo wanted = output->options.with_values;
    bool measures = output->lineage.length > 0 &&
                    fv_plan_op(job->spec.plan, fv_last_step(&output->lineage))->measures;
    return wanted == FV_NO ||
           (wanted == FV_UNSPECIFIED && measures && fv_format_holds_sound(job->header.format));
}

void fv_outputs_store(FvJob *job, FvExec *x, int index, FvImage result)
{
    FvOutput *output = &job->outputs->items[index];
    output->result = fv_interleaved(result, NULL);
    note_rate(output, result, &x->description);
    if (x->stream && x->description.digits >= FV_DIGITS_ROUNDED)
        output->notes.warning = FV_ROUNDED_WARNING;
    if (omits_values(job, output) || output->options.form != FV_REPLY_JSON)
        output->result.kind = FV_IMAGE_2D;
    if (x->stream ? job->outputs->is_measuring : fv_accept_is_too_long(&output->options, result))
        return;
    if (output->sink) {
        fv_sink_store(output->sink, x, result);
        output->notes.scaling = x->scaling;
        if (fv_sink_format(output->sink) == FV_FORMAT_NPY)
            output->notes.axes = fv_sink_axes(output->sink);
        if (fv_is_stack(output->notes.axes) && x->description.is_calibrated)
            memcpy(output->notes.voxel, x->description.spacing, sizeof output->notes.voxel);
        if (fv_sink_format(output->sink) == FV_FORMAT_NPY && result.type != FV_C64 &&
            result.kind != FV_SIGNAL && (result.channels == 2 || result.channels == 4))
            output->notes.has_alpha = result.alpha == FV_NO_ALPHA ? FV_NO : FV_YES;
    } else if (x->stream && fv_is_signal_or_its_spectrum(output->result)) {
        output->result.data =
            fv_take_memory(output->pages.file.pool, fv_image_bytes(result), x->error);
        fv_download(x, output->result.data, result);
    }
}

bool fv_outputs_negotiate(FvJob *job)
{
    bool has_changed = false;
    for (int i = 0; i < job->outputs->count; i++) {
        FvOutput *output = &job->outputs->items[i];
        FvOutputOptions *options = &output->options;
        /* OME has no place for a scale, and whoever measures a stack wants its numbers. */
        if (output->sink && fv_is_stack(fv_sink_axes(output->sink)) &&
            output->notes.scaling.scale != 0 && !options->write.depth) {
            options->write.depth = 32;
            has_changed = true;
            continue;
        }
        if (job->spec.read.all_pages && job->header.page_count > 1 && !output->shares_range &&
            output->notes.scaling.scale != 0)
            has_changed = output->shares_range = job->outputs->is_measuring = true;
        if (output->sink && fv_sink_due_format(output->sink) != fv_sink_format(output->sink)) {
            options->write.format = fv_sink_due_format(output->sink);
            has_changed = true;
            continue;
        }
        if (!output->sink || !options->acceptable || job->spec.read.all_pages)
            continue;
        FvFormat input = fv_input_header(fv_inputs_get(job, output->lineage.part))->format;
        FvFormat usual = fv_sink_format(output->sink);
        FvFormat chosen = fv_accept_choose(options, input, usual, output->result);
        options->acceptable = 0;
        if (chosen == FV_FORMAT_AVIF)
            options->write.quality = fv_accept_avif_quality(options->write.quality);
        if (chosen != usual || (chosen == FV_FORMAT_AVIF && options->write.quality)) {
            options->write.format = chosen;
            has_changed = true;
        }
    }
    return has_changed;
}

bool fv_outputs_share_bounds(FvJob *job)
{
    FvOutputs *outputs = job->outputs;
    bool is_needed = false;
    for (int i = 0; i < outputs->count; i++)
        is_needed |= fv_output_animates(job, &outputs->items[i]);
    if (!is_needed || outputs->bounds)
        return true;
    outputs->is_measuring = true;
    outputs->bounds = calloc(fv_plan_step_count(job->spec.plan), sizeof *outputs->bounds);
    return outputs->bounds || fv_out_of_memory(&job->error);
}

FvSharedBounds *fv_outputs_shared_bounds(const FvJob *job)
{
    return job->outputs->bounds;
}

bool fv_outputs_are_measuring(const FvJob *job)
{
    return job->outputs->is_measuring;
}

void fv_outputs_end_measuring(FvJob *job)
{
    job->outputs->is_measuring = false;
    for (int i = 0; i < job->outputs->count; i++)
        job->outputs->items[i].range.is_final = true;
}
