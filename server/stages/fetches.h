/* The files that a job gets from origins, and the cached result that may spare it the work: if all
 * of them are as they were for that, the job is done once it has asked. */
#pragma once

#include "server/stages/job.h"

/* Before the job's fetching state. Copies the name. Failures go to job->error. */
bool fv_fetches_add(FvJob *job, int part, FvOrigin origin, const char *name);
/* Of the file that was added last. Copies it, unless it is empty. */
bool fv_fetches_set_query(FvJob *job, const char *query);
/* NULL for a part that comes from no origin. */
const FvFetch *fv_fetches_find(const FvJob *job, int part);

/* The fetching stage. It leaves `needs_fetch` set if the next file is another pool's. */
void fv_fetches_run(FvJob *job);
/* Frees the files. */
void fv_fetches_trim(FvJob *job);
void fv_fetches_free(FvJob *job);

/* Once all are added, FV_MAX_REVISIONS at most: has the job use the cache, under a key made of
 * these files' names and of `recipe`, a digest of all else that decides the reply. An origin's ttl
 * holds only for requests with the same `cache_buster`, which may be NULL. Gives a name for all
 * such requests. */
FvHex fv_fetches_use_cache(FvJob *job, FvResultCache *cache, FvDigest recipe,
                           const char *cache_buster);
/* Then these give a reference to the result. The first does not block, and gives NULL unless the
 * job need not run at all. The second is for a job that has succeeded; NULL without memory. */
FvResult *fv_fetches_find_result(FvJob *job);
FvResult *fv_fetches_take_result(FvJob *job);
/* After the first has given NULL: whether it saw a result that may hold once the origins are asked.
 */
bool fv_fetches_have_candidate(const FvJob *job);
