#include "server/stages/fetches.h"

#include "core/clock.h"
#include "server/stages/inputs.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int part;
    FvOrigin origin;
    FvFetch fetch;
} File;

struct FvFetches {
    FvResultCache *cache; /* or NULL */
    FvHex key;
    uint64_t cache_buster; /* a hash of it */
    bool has_candidate, has_looked;
    FvResult *cached; /* until a file turns out to have changed */
    int count;
    File files[];
};

bool fv_fetches_add(FvJob *job, int part, FvOrigin origin, const char *name)
{
    int count = job->fetches ? job->fetches->count : 0;
    FvFetches *fetches = realloc(job->fetches, sizeof *fetches + (count + 1) * sizeof(File));
    if (!fetches)
        return fv_out_of_memory(&job->error);
    if (count == 0) {
        *fetches = (FvFetches){0};
        job->next_fetch_pool = origin.pool;
    }
    job->fetches = fetches;
    job->needs_fetch = true;
    fetches->files[fetches->count++] = (File){part, origin, {.name = strdup(name)}};
    return fetches->files[count].fetch.name || fv_out_of_memory(&job->error);
}

bool fv_fetches_set_query(FvJob *job, const char *query)
{
    FvFetch *fetch = &job->fetches->files[job->fetches->count - 1].fetch;
    fetch->query = *query ? strdup(query) : NULL;
    return !*query || fetch->query || fv_out_of_memory(&job->error);
}

const FvFetch *fv_fetches_find(const FvJob *job, int part)
{
    for (int i = 0; job->fetches && i < job->fetches->count; i++)
        if (job->fetches->files[i].part == part)
            return &job->fetches->files[i].fetch;
    return NULL;
}

/* While the cached result may do, each file need only be checked. -1 if none is left. */
static int next_file(const FvFetches *fetches)
{
    for (int i = 0; i < fetches->count; i++) {
        const FvFetch *fetch = &fetches->files[i].fetch;
        if (fetches->cached ? !fetch->revision.version.text[0] : !fetch->bytes.data)
            return i;
    }
    return -1;
}

static void drop_cached(FvFetches *fetches)
{
    fv_result_cache_release(fetches->cache, fetches->cached);
    fetches->cached = NULL;
}

static bool fetch_file(FvJob *job, int index)
{
    FvFetches *fetches = job->fetches;
    File *file = &fetches->files[index];
    FvFetch *fetch = &file->fetch;
    *fetch = (FvFetch){.name = fetch->name,
                       .query = fetch->query,
                       .owner = job->spec.owner,
                       .cancel = &job->cancel,
                       .known = fetches->cached ? &fetches->cached->content.revisions[index] : NULL,
                       .may_wait = job->fetched_bytes == 0,
                       .buffer.pool = job->context->device->host_pool};
    if (!file->origin.fetch(file->origin.context, fetch, &job->error)) {
        job->is_origins_fault = fetch->is_origins_fault;
        return fv_inputs_blame(job, file->part);
    }
    job->fetched_bytes += fetch->bytes.size;
    if (fetch->known && strcmp(fetch->known->version.text, fetch->revision.version.text) != 0)
        drop_cached(fetches);
    return true;
}

void fv_fetches_run(FvJob *job)
{
    FvFetches *fetches = job->fetches;
    if (fetches->cache && !fetches->has_looked) {
        fetches->has_looked = true;
        fetches->cached = fv_result_cache_load(fetches->cache, fetches->key);
        if (fetches->cached && fetches->cached->content.revision_count != fetches->count)
            drop_cached(fetches);
    }
    for (int next; (next = next_file(fetches)) >= 0;) {
        job->next_fetch_pool = fetches->files[next].origin.pool;
        if (job->next_fetch_pool != job->fetch_pool || !fetch_file(job, next))
            return;
    }
    job->needs_fetch = false;
    job->is_cached = fetches->cached != NULL;
}

void fv_fetches_trim(FvJob *job)
{
    for (int i = 0; job->fetches && i < job->fetches->count; i++) {
        File *file = &job->fetches->files[i];
        file->origin.release(file->origin.context, &file->fetch);
    }
}

void fv_fetches_free(FvJob *job)
{
    FvFetches *fetches = job->fetches;
    if (!fetches)
        return;
    for (int i = 0; i < fetches->count; i++) {
        free((char *)fetches->files[i].fetch.name);
        free((char *)fetches->files[i].fetch.query);
    }
    drop_cached(fetches);
    free(fetches);
    job->fetches = NULL;
}

/* ---- The cached result ---- */

FvHex fv_fetches_use_cache(FvJob *job, FvResultCache *cache, FvDigest recipe,
                           const char *cache_buster)
{
    FvFetches *fetches = job->fetches;
    for (int i = 0; i < fetches->count; i++) {
        const File *file = &fetches->files[i];
        fv_digest_add_text(&recipe, file->origin.pool ? file->origin.url : job->spec.owner.text);
        fv_digest_add_text(&recipe, file->fetch.name);
        fv_digest_add_text(&recipe, file->fetch.query ? file->fetch.query : "");
    }
    fetches->cache = cache;
    fetches->key = fv_digest_hex(&recipe);
    if (cache_buster)
        fv_digest_add_text(&recipe, cache_buster);
    memcpy(&fetches->cache_buster, recipe.bytes, sizeof fetches->cache_buster);
    return fv_digest_hex(&recipe);
}

static bool is_current(const FvFetches *fetches, const FvResult *result, int index)
{
    const File *file = &fetches->files[index];
    const FvOrigin *origin = &file->origin;
    if (fv_now() >= result->checked + origin->ttl)
        return false;
    if (origin->is_current)
        return origin->is_current(origin->context, file->fetch.name,
                                  &result->content.revisions[index]);
    return result->checked_for == fetches->cache_buster;
}

FvResult *fv_fetches_find_result(FvJob *job)
{
    FvFetches *fetches = job->fetches;
    FvResult *result = fv_result_cache_find(fetches->cache, fetches->key);
    bool holds = result && result->content.revision_count == fetches->count;
    for (int i = 0; holds && i < fetches->count; i++)
        holds = is_current(fetches, result, i);
    if (holds)
        return result;
    fetches->has_candidate = result != NULL;
    fv_result_cache_release(fetches->cache, result);
    return NULL;
}

bool fv_fetches_have_candidate(const FvJob *job)
{
    return job->fetches->has_candidate;
}

/* The same request gives the same bytes from the same files. */
static FvHex etag_of(const FvFetches *fetches)
{
    FvDigest digest = {0};
    fv_digest_add_text(&digest, fetches->key.text);
    for (int i = 0; i < fetches->count; i++)
        fv_digest_add_text(&digest, fetches->files[i].fetch.revision.version.text);
    return fv_digest_hex(&digest);
}

FvResult *fv_fetches_take_result(FvJob *job)
{
    FvFetches *fetches = job->fetches;
    FvRevision revisions[FV_MAX_REVISIONS];
    for (int i = 0; i < fetches->count; i++)
        revisions[i] = fetches->files[i].fetch.revision;
    FvResult *result = fetches->cached;
    FvResultContent content = {etag_of(fetches), job->media_type, job->report, .body = job->reply};
    if (result)
        content = result->content;
    /* A cached one is stored anew if an origin has given a new condition for the same bytes. */
    if (result && memcmp(content.revisions, revisions, fetches->count * sizeof *revisions) == 0) {
        result->references++;
    } else {
        content.revisions = revisions;
        content.revision_count = fetches->count;
        result = fv_result_cache_add(fetches->cache, fetches->key, &content);
    }
    if (result) {
        result->checked = job->submitted;
        result->checked_for = fetches->cache_buster;
    }
    return result;
}
