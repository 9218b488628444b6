#include "server/stages/texts.h"

#include "codec/typeset.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_KEPT = 32 }; /* each further one takes the place of the last */

typedef struct {
    FvTextSpec spec;
    FvImage mask; /* without data until it is drawn */
    FvBuffer room;
} Text;

struct FvTexts {
    int count;
    Text items[MAX_KEPT];
};

static void typeset(FvJob *job, Text *text, bool needs_pixels, FvError *error)
{
    FvSandbox sandbox = {job->context->helpers, job->spec.owner.text, &job->cancel};
    text->room.pool = job->context->device->host_pool;
    text->mask = fv_typeset(sandbox.helpers ? &sandbox : NULL, &text->spec, needs_pixels,
                            &text->room, error);
}

static FvImage draw(void *context, const FvTextSpec *spec, bool needs_pixels, FvError *error)
{
    FvJob *job = context;
    FvTexts *texts = job->texts = job->texts ? job->texts : calloc(1, sizeof *texts);
    if (!texts) {
        fv_out_of_memory(error);
        return (FvImage){0};
    }
    Text *text = texts->items;
    while (text < texts->items + texts->count && memcmp(&text->spec, spec, sizeof *spec) != 0)
        text++;
    bool is_new = text == texts->items + texts->count;
    if (is_new) {
        texts->count = FV_MIN(texts->count + 1, MAX_KEPT);
        text = &texts->items[texts->count - 1];
        text->spec = *spec;
    }
    if (is_new || (needs_pixels && !text->mask.data))
        typeset(job, text, needs_pixels, error);
    return text->mask;
}

FvTypesetter fv_texts_typesetter(FvJob *job)
{
    return (FvTypesetter){draw, job};
}

size_t fv_texts_host_bytes(const FvJob *job)
{
    size_t bytes = 0;
    for (int i = 0; job->texts && i < job->texts->count; i++)
        bytes += fv_typeset_bytes(job->texts->items[i].mask);
    return bytes;
}

bool fv_texts_draw(FvJob *job)
{
    for (int i = 0; job->texts && i < job->texts->count && !fv_failed(&job->error); i++)
        if (!job->texts->items[i].mask.data)
            typeset(job, &job->texts->items[i], true, &job->error);
    return !fv_failed(&job->error);
}

void fv_texts_free(FvJob *job)
{
    for (int i = 0; job->texts && i < job->texts->count; i++)
        fv_buffer_free(&job->texts->items[i].room);
    free(job->texts);
    job->texts = NULL;
}
