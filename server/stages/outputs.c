#include "server/stages/outputs.h"

#include "core/arena.h"
#include "core/axes.h"
#include "server/common/text.h"
#include "server/reply/bundle.h"
#include "server/reply/findings_csv.h"
#include "server/reply/report.h"
#include "server/request/accept.h"
#include "server/stages/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Where only the pixels tell how much the pages come to, a dry run's sum is far too high, and this
 * much is booked in its place. */
#define MOST_GATHERED_TEXT (64 * FV_MIB)
#define MOST_ANIMATED_BYTES (64 * FV_MIB)
#define MOST_COMPRESSED_PAGES (256 * FV_MIB)

typedef struct {
    FvOutputOptions options;
    FvLineage lineage;
    FvFileNotes notes;
    bool shares_range; /* its pages are quantities, and get one scale */
    FvSharedRange range;
    bool is_sound; /* a real signal in time, at a rate that a file can state */

    /* Of the present page. */
    FvSink *sink;   /* NULL unless the output is a file */
    FvImage result; /* its shape; a signal's values too, for JSON */
    char *text, *report;

    /* The most that a page and all pages come to, as the dry runs have it. */
    size_t page_bytes, total_bytes;
    FvPages pages; /* so far, with page=all; of findings too */
} Output;

struct FvOutputs {
    FvBundle bundle;
    bool is_measuring;      /* a first round over the pages finds the ranges that they share */
    FvSharedBounds *bounds; /* of each step, where the frames of an animation must share them */
    FvDelivery deliveries[FV_MAX_OUTPUTS];
    int count;
    Output items[];
};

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
    FvOutputs *outputs = job->outputs = calloc(1, sizeof *outputs + count * sizeof(Output));
    if (!outputs)
        return fv_out_of_memory(&job->error);
    FvPool *pool = job->context->device->host_pool;
    outputs->bundle.bytes.pool = pool;
    outputs->count = count;
    for (int i = 0; i < count; i++) {
        Output *output = &outputs->items[i];
        *output = (Output){.options = spec->outputs[i],
                           .lineage = fv_plan_lineage(spec->plan, i),
                           .range = {.low = NAN, .high = NAN},
                           .pages.file.pool = pool};
        output->options.write.has_peaks = gives_peaks(spec->plan, &output->lineage);
    }
    return true;
}

static void drop_values(Output *output)
{
    fv_pool_free(output->pages.file.pool, output->result.data);
    output->result.data = NULL;
}

void fv_outputs_close_page(FvJob *job)
{
    for (int i = 0; i < job->outputs->count; i++) {
        Output *output = &job->outputs->items[i];
        fv_sink_close(output->sink);
        drop_values(output);
        free(output->text);
        free(output->report);
        output->sink = NULL;
        output->text = output->report = NULL;
    }
}

static void drop_files(FvJob *job)
{
    fv_outputs_close_page(job);
    for (int i = 0; i < job->outputs->count; i++)
        fv_pages_free(&job->outputs->items[i].pages);
}

void fv_outputs_free(FvJob *job)
{
    if (!job->outputs)
        return;
    drop_files(job);
    fv_buffer_free(&job->outputs->bundle.bytes);
    free(job->outputs->bounds);
    free(job->outputs);
    job->outputs = NULL;
    job->reply = (FvBytes){0};
    job->media_type = NULL;
}

/* ---- Before and on a lane ---- */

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

static bool animates(const FvJob *job, const Output *output)
{
    return job->spec.read.all_pages && output->options.form == FV_REPLY_FILE &&
           fv_format_animates(output->options.write.format);
}

/* Other pages than time points have had their format checked with the request. */
static bool holds_all_pages(FvJob *job, const Output *output)
{
    FvFormat format = fv_sink_format(output->sink);
    const FvHeader *header = fv_input_header(fv_inputs_get(job, output->lineage.part));
    return !job->spec.read.all_pages || fv_sink_is_time_lapse(output->sink) ||
           animates(job, output) ||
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
        Output *output = &outputs->items[i];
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

static void note_rate(Output *output, FvImage result, const FvDescription *description)
{
    FvFileNotes *notes = &output->notes;
    output->is_sound = fv_is_sound(result, description);
    FvBins bins = description->bins;
    notes->rate = fv_is_signal_or_its_spectrum(result) ? description->rate : 0;
    notes->bin_width = bins.count == result.width ? notes->rate / bins.length : 0;
}

/* Whoever measures a recording does not expect its millions of samples back. */
static bool omits_values(const FvJob *job, const Output *output)
{
    FvYesNo wanted = output->options.with_values;
    bool measures = output->lineage.length > 0 &&
                    fv_plan_op(job->spec.plan, fv_last_step(&output->lineage))->measures;
    return wanted == FV_NO ||
           (wanted == FV_UNSPECIFIED && measures && fv_format_holds_sound(job->header.format));
}

void fv_outputs_store(FvJob *job, FvExec *x, int index, FvImage result)
{
    Output *output = &job->outputs->items[index];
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
        Output *output = &job->outputs->items[i];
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
        if (output->sink && fv_format_holds_sound(fv_sink_format(output->sink)) &&
            !output->is_sound) {
            options->write.format = FV_FORMAT_NPY; /* it was only the default */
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
        is_needed |= animates(job, &outputs->items[i]);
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

/* ---- Counting memory ---- */

size_t fv_outputs_count_page(FvJob *job, const FvExec *x)
{
    size_t held = 0, scratch = 0; /* reports are written one after the other */
    for (int i = 0; i < job->outputs->count; i++) {
        Output *output = &job->outputs->items[i];
        size_t bytes = 0;
        if (output->sink) {
            held += bytes = fv_sink_host_bytes(output->sink);
            if (animates(job, output))
                held += 2 * fv_image_bytes(output->result);
            if (job->spec.read.all_pages)
                bytes = fv_sink_page_bytes(output->sink);
        } else if (output->options.form != FV_REPLY_NOTHING) {
            FvReportBytes report = fv_report_bytes(&output->lineage, output->result, &x->findings);
            held += report.values + (bytes = report.text);
            scratch = FV_MAX(scratch, report.scratch);
        }
        /* After trim, a page can outgrow its plan. */
        if (job->spec.read.all_pages && x->size_follows_data)
            bytes = 2 * bytes + FV_MIB;
        output->page_bytes = FV_MAX(output->page_bytes, bytes);
        output->total_bytes += bytes;
    }
    return held + scratch;
}

/* The most that an output's pages may come to. */
static size_t room_for_pages(const Output *output)
{
    size_t most = output->total_bytes;
    if (output->options.form != FV_REPLY_FILE)
        most = MOST_GATHERED_TEXT;
    else if (fv_format_animates(output->options.write.format))
        most = FV_MAX(MOST_ANIMATED_BYTES, output->page_bytes);
    else if (output->options.write.compression == FV_COMPRESS_SMALL)
        most = MOST_COMPRESSED_PAGES;
    return FV_MIN(output->total_bytes, most);
}

/* A TIFF's page is written before it is known to be one too many. */
static size_t capacity_for_pages(const Output *output)
{
    size_t room = room_for_pages(output);
    return room + (output->options.form == FV_REPLY_FILE && room < output->total_bytes
                       ? output->page_bytes
                       : 0);
}

size_t fv_outputs_lasting_bytes(const FvJob *job)
{
    size_t pages = 0, files = 0;
    for (int i = 0; i < job->outputs->count; i++) {
        const Output *output = &job->outputs->items[i];
        pages += job->spec.read.all_pages ? capacity_for_pages(output) : 0;
        files += job->spec.read.all_pages ? room_for_pages(output) : output->total_bytes;
    }
    return pages + (job->spec.bundle == FV_UNBUNDLED ? 0 : files);
}

size_t fv_outputs_most_bytes(const FvJob *job)
{
    size_t bytes = 0;
    for (int i = 0; i < job->outputs->count; i++)
        bytes += job->outputs->items[i].total_bytes;
    return bytes;
}

/* ---- Encoding ---- */

static bool write_report(FvJob *job, Output *output)
{
    FvPageLabel page = {!job->spec.read.all_pages        ? NULL
                        : job->spec.read.pages_are_times ? "time"
                                                         : "page",
                        job->page};
    const FvFindings none = {0}; /* one page's findings are not the file's */
    if (job->header.warning)
        output->notes.warning = job->header.warning;
    if (output->sink && output->options.write.max_bytes && fv_sink_delivery(output->sink).is_lossy)
        output->notes.quality = fv_sink_quality(output->sink);
    output->notes.clipped = output->sink ? fv_sink_clipped(output->sink) : 0;
    bool is_table = output->options.form == FV_REPLY_TABLE;
    if (output->sink || is_table)
        output->report =
            fv_report_scalars(&output->lineage, page.name ? &none : &job->findings, output->notes);
    if (is_table)
        output->text = fv_findings_as_csv(&job->findings, fv_last_step(&output->lineage), page);
    else if (!output->sink)
        output->text = fv_report_all(job->spec.plan, &output->lineage, page, output->result,
                                     &job->findings, output->notes);
    drop_values(output);
    return (output->sink ? output->report : output->text) || fv_out_of_memory(&job->error);
}

static bool refuse_more_pages(FvJob *job, const Output *output)
{
    return fv_fail_parameter(&job->error, FV_TOO_LARGE, "page",
                             "The pages so far come to more than the %s that a job has for "
                             "them. Send fewer at once, or ask for one page at a time.",
                             fv_size_text(room_for_pages(output)).text);
}

static bool gather_text(FvJob *job, Output *output, const char *text)
{
    if (output->pages.file.size + strlen(text) > room_for_pages(output))
        return refuse_more_pages(job, output);
    return fv_buffer_append(&output->pages.file, text, strlen(text), &job->error);
}

static bool gather_page(FvJob *job, Output *output)
{
    if (!fv_buffer_reserve(&output->pages.file, capacity_for_pages(output), &job->error))
        return false;
    FvTiming timing = fv_input_header(fv_inputs_get(job, 0))->timing;
    if (output->sink)
        return fv_sink_add_page(output->sink, &output->pages, timing, !job->has_more_pages,
                                &job->cancel, &job->error) &&
               write_report(job, output) &&
               (output->pages.file.size <= room_for_pages(output) ||
                refuse_more_pages(job, output));
    bool is_list = output->options.form == FV_REPLY_JSON;
    return write_report(job, output) &&
           (!is_list || gather_text(job, output, job->page == 0 ? "[" : ",")) &&
           gather_text(job, output, output->text) &&
           (!is_list || job->has_more_pages || gather_text(job, output, "]\n"));
}

static bool encode(FvJob *job, Output *output)
{
    if (output->options.form == FV_REPLY_NOTHING)
        return true;
    if (job->spec.read.all_pages)
        return gather_page(job, output);
    return (!output->sink || fv_sink_encode(output->sink, &job->cancel, &job->error)) &&
           write_report(job, output);
}

static bool check_max_bytes(FvJob *job, const Output *output)
{
    size_t most = (size_t)output->options.write.max_bytes;
    if (!output->sink || most == 0 || output->options.may_exceed_max_bytes)
        return true;
    size_t size = FV_MAX(output->pages.file.size, fv_sink_file(output->sink).size);
    bool was_lowered =
        fv_sink_delivery(output->sink).is_lossy && fv_sink_quality(output->sink) == 1;
    return size <= most ||
           fv_fail_parameter(
               &job->error, FV_UNUSABLE, "max_bytes",
               "As %s%s the result takes %zu bytes, and max_bytes is %zu. Resize it, "
               "%s.",
               fv_format_name(fv_sink_format(output->sink)),
               was_lowered ? " of the lowest quality" : "", size, most,
               was_lowered
                   ? "or allow more"
                   : "allow more, or ask for a still jpeg or webp, whose quality can be lowered");
}

bool fv_outputs_encode_page(FvJob *job)
{
    for (int i = 0; i < job->outputs->count; i++)
        if (!encode(job, &job->outputs->items[i]) || !check_max_bytes(job, &job->outputs->items[i]))
            return fv_blame_chain(job->outputs->items[i].lineage.name, &job->error);
    return true;
}

/* ---- The reply ---- */

static FvNamedFile file_of(Output *output)
{
    bool is_json = output->options.form == FV_REPLY_JSON;
    FvNamedFile file = {.name = output->lineage.name,
                        .extension = is_json ? "json" : "csv",
                        .media_type =
                            is_json ? "application/json" : fv_format_media_type(FV_FORMAT_CSV),
                        .report = output->report};
    if (output->sink) {
        file.extension = fv_format_name(fv_sink_format(output->sink));
        file.media_type = fv_format_media_type(fv_sink_format(output->sink));
    }
    fv_buffer_trim(&output->pages.file);
    if (output->pages.file.data)
        file.bytes = (FvBytes){output->pages.file.data, output->pages.file.size};
    else if (output->sink)
        file.bytes = fv_sink_file(output->sink);
    else if (output->text)
        file.bytes = fv_bytes_of(output->text);
    return file;
}

void fv_outputs_reply(FvJob *job)
{
    FvOutputs *outputs = job->outputs;
    FvNamedFile files[FV_MAX_OUTPUTS] = {0};
    for (int i = 0; i < outputs->count; i++)
        files[i] = file_of(&outputs->items[i]);
    if (job->spec.bundle != FV_UNBUNDLED) {
        FvBundle *bundle = &outputs->bundle;
        fv_bundle_files(bundle, job->spec.bundle, files, outputs->count, &job->error);
        files[0] = (FvNamedFile){.media_type = bundle->media_type,
                                 .bytes = {bundle->bytes.data, bundle->bytes.size}};
        drop_files(job);
    }
    job->reply = files[0].bytes;
    job->media_type = files[0].media_type;
    job->report = outputs->items[0].report;
    outputs->items[0].report = NULL;
    if (job->spec.read.all_pages)
        fv_outputs_close_page(job);
}
