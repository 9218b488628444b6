/* What the store keeps about an asynchronous job, in its item's `about`: the request, and later
 * the reply but for its body. */
#pragma once

#include "server/stages/job.h"

typedef struct {
    const char *steps;
    const FvQuery *query;
    const char *accept, *content_type; /* or NULL */
    FvBytes body;
    const char *request_id;
    const FvJobKind *kind; /* the spec's */
} FvJobRecordRequest;

/* NULL without memory. */
json_t *fv_job_record_create(const FvJobRecordRequest *request);
/* True for a retry, even if its form has another boundary. */
bool fv_job_record_is_for_same_request(const json_t *record, const json_t *other);

/* Sets all but the body. The spec refers to the item. */
bool fv_job_record_read_spec(const FvItem *item, const FvSettings *settings, FvJobSpec *spec,
                             FvError *error);
/* Sets the item's `state`, and adds to its `about`. `failure` may hold no error. */
bool fv_job_record_note_outcome(FvItem *item, const FvJob *job, const FvError *failure,
                                FvError *error);

/* "request_id", "media_type", "report" or "backend"; NULL if it has none. */
const char *fv_job_record_text(const FvItem *item, const char *name);
FvTimes fv_job_record_times(const FvItem *item);
/* The problem document of a job that failed, or NULL. It stays the item's. */
json_t *fv_job_record_problem(const FvItem *item);
const char *fv_job_record_state_name(const FvItem *item);
/* As clients see it. */
json_t *fv_job_record_describe(const FvItem *item, double progress);
