/* What a job makes of its plan's outputs: a file or a report of each, and of those the reply.
 * Failures go to job->error. */
#pragma once

#include "server/stages/job.h"

bool fv_outputs_create(FvJob *job);
/* Also withdraws the job's reply, which lies in them. Does nothing if there are none. */
void fv_outputs_free(FvJob *job);

/* For an animation that was sent without `page`: whether every output can be one too. If so, this
 * settles their formats. */
bool fv_outputs_animate(FvJob *job);

/* For each page, while its inputs are open. */
bool fv_outputs_open_page(FvJob *job);
const FvDelivery *fv_outputs_deliveries(const FvJob *job);
void fv_outputs_store(FvJob *job, FvExec *x, int index, FvImage result);
bool fv_outputs_encode_page(FvJob *job);
void fv_outputs_close_page(FvJob *job);

/* After a dry run: settles what format=auto left open, and whether pages must share a scale. True
 * if the page must be opened anew. */
bool fv_outputs_negotiate(FvJob *job);
/* After a dry run in which a step cut by the pixels: an animation's frames must share that cut. */
bool fv_outputs_share_bounds(FvJob *job);
FvSharedBounds *fv_outputs_shared_bounds(const FvJob *job); /* or NULL */
/* If they must share either, the job goes round them twice, and the first round only measures. */
bool fv_outputs_are_measuring(const FvJob *job);
void fv_outputs_end_measuring(FvJob *job);
/* After each page's dry run: the host memory that its outputs take until the next page. */
size_t fv_outputs_count_page(FvJob *job, const FvExec *x);
/* After all of those: what the gathered pages and the bundle take besides. */
size_t fv_outputs_lasting_bytes(const FvJob *job);
size_t fv_outputs_most_bytes(const FvJob *job); /* of the reply */

/* After the last page: sets the job's `reply`, `media_type` and `report`. */
void fv_outputs_reply(FvJob *job);
