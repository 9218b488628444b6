/* After a lane's work: encodes each output, gathers its pages, and makes the reply. Also the memory
 * that this takes. */
#include "server/common/text.h"
#include "server/reply/findings_csv.h"
#include "server/stages/inputs.h"
#include "server/stages/output_state.h"

#include <string.h>

/* Where only the pixels tell how much the pages come to, a dry run's sum is far too high, and this
 * much is booked in its place. */
#define MOST_GATHERED_TEXT (64 * FV_MIB)
#define MOST_ANIMATED_BYTES (64 * FV_MIB)
#define MOST_COMPRESSED_PAGES (256 * FV_MIB)

/* ---- Counting memory ---- */

size_t fv_outputs_count_page(FvJob *job, const FvExec *x)
{
    size_t held = 0, scratch = 0; /* reports are written one after the other */
    for (int i = 0; i < job->outputs->count; i++) {
        FvOutput *output = &job->outputs->items[i];
        size_t bytes = 0;
        if (output->sink) {
            held += bytes = fv_sink_host_bytes(output->sink);
            if (fv_output_animates(job, output))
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
static size_t room_for_pages(const FvOutput *output)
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
static size_t capacity_for_pages(const FvOutput *output)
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
        const FvOutput *output = &job->outputs->items[i];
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

static bool write_report(FvJob *job, FvOutput *output)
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
    fv_output_drop_values(output);
    return (output->sink ? output->report : output->text) || fv_out_of_memory(&job->error);
}

static bool refuse_more_pages(FvJob *job, const FvOutput *output)
{
    return fv_fail_parameter(&job->error, FV_TOO_LARGE, "page",
                             "The pages so far come to more than the %s that a job has for "
                             "them. Send fewer at once, or ask for one page at a time.",
                             fv_size_text(room_for_pages(output)).text);
}

static bool gather_text(FvJob *job, FvOutput *output, const char *text)
{
    if (output->pages.file.size + strlen(text) > room_for_pages(output))
        return refuse_more_pages(job, output);
    return fv_buffer_append(&output->pages.file, text, strlen(text), &job->error);
}

static bool gather_page(FvJob *job, FvOutput *output)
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

static bool encode(FvJob *job, FvOutput *output)
{
    if (output->options.form == FV_REPLY_NOTHING)
        return true;
    if (job->spec.read.all_pages)
        return gather_page(job, output);
    return (!output->sink || fv_sink_encode(output->sink, &job->cancel, &job->error)) &&
           write_report(job, output);
}

static bool check_max_bytes(FvJob *job, const FvOutput *output)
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
               "As %s%s the result takes %s%zu bytes, and max_bytes is %zu. Resize it, "
               "%s.",
               fv_format_name(fv_sink_format(output->sink)),
               was_lowered ? " of the lowest quality" : "",
               job->spec.read.all_pages ? "at least " : "", size, most,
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

static FvNamedFile file_of(FvOutput *output)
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
        fv_outputs_drop_files(job);
    }
    job->reply = files[0].bytes;
    job->media_type = files[0].media_type;
    job->report = outputs->items[0].report;
    outputs->items[0].report = NULL;
    if (job->spec.read.all_pages)
        fv_outputs_close_page(job);
}
