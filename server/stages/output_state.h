/* The inside of FvOutputs, for outputs.c and encode.c. */
#pragma once

#include "server/reply/bundle.h"
#include "server/reply/report.h"
#include "server/stages/outputs.h"

typedef struct {
    FvOutputOptions options;
    FvLineage lineage;
    FvFileNotes notes;
    bool shares_range; /* its pages are quantities, and get one scale */
    FvSharedRange range;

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
    bool is_measuring;      /* a first round over the pages finds the ranges that they share */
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

void fv_outputs_drop_files(FvJob *job);
