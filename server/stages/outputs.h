/* What a job makes of its plan's outputs: a file or a report of each, and of those the reply.
 * Failures go to job->error. */
#pragma once

#include "server/reply/bundle.h"
#include "server/reply/report.h"
#include "server/stages/job.h"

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
} FvOutput;

struct FvOutputs {
    FvBundle bundle;
    /* A first round over the pages finds the ranges and bounds that they share. */
    bool is_measuring;
    FvSharedBounds *bounds; /* of each step, where the frames of an animation must share them */
    FvDelivery deliveries[FV_MAX_OUTPUTS];
    int count;
    FvOutput items[];
};

static inline bool fv_output_animates(const FvJob *job, const FvOutput *output)
{
    return job->spec.read.all_pages && output->options.form == FV_REPLY_FILE &&
           fv_format_animates(output->options.write.format);
}

static inline void fv_output_drop_values(FvOutput *output)
{
    fv_pool_free(output->pages.file.pool, output->result.data);
    output->result.data = NULL;
}

bool fv_outputs_create(FvJob *job);
/* Also withdraws the job's reply, which lies in them. Does nothing if there are none. */
void fv_outputs_free(FvJob *job);
void fv_outputs_drop_files(FvJob *job);

/* For an animation that was sent without `page`: whether every output can be one too. If so, this
 * settles their formats. */
bool fv_outputs_animate(FvJob *job);

/* For each page, while its inputs are open. */
bool fv_outputs_open_page(FvJob *job);
void fv_outputs_store(FvJob *job, FvExec *x, int index, FvImage result);
bool fv_outputs_encode_page(FvJob *job);
void fv_outputs_close_page(FvJob *job);

/* After a dry run: settles what format=auto left open, and whether pages must share a scale. True
 * if the page must be opened anew. */
bool fv_outputs_negotiate(FvJob *job);
/* After a dry run in which a step cut by the pixels: an animation's frames must share that cut. */
bool fv_outputs_share_bounds(FvJob *job);
/* If they must share either, the job goes round them twice, and the first round only measures. */
void fv_outputs_end_measuring(FvJob *job);
/* After each page's dry run: the host memory that its outputs take until the next page. */
size_t fv_outputs_count_page(FvJob *job, const FvExec *x);
/* After all of those: what the gathered pages and the bundle take besides. */
size_t fv_outputs_lasting_bytes(const FvJob *job);
size_t fv_outputs_most_bytes(const FvJob *job); /* of the reply */

/* After the last page: sets the job's `reply`, `media_type` and `report`. */
void fv_outputs_reply(FvJob *job);
