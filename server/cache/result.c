/* A record is the count of revisions in a byte, the revisions, the ETag, the media type and the
 * report, each with its NUL, and then the body. */
#include "server/cache/result.h"

#include <stdlib.h>
#include <string.h>

static FvResult *allocate(FvHex key, size_t record_size)
{
    FvResult *result = malloc(sizeof *result + record_size);
    if (result)
        *result = (FvResult){.key = key, .references = 1, .record_size = record_size};
    return result;
}

static const char *take_text(const uint8_t **at, const uint8_t *end)
{
    const uint8_t *text = *at, *nul = memchr(text, '\0', end - text);
    *at = nul ? nul + 1 : end;
    return nul ? (const char *)text : NULL;
}

static bool find_content(FvResult *result)
{
    FvResultContent *content = &result->content;
    size_t revisions_size = result->record[0] * sizeof(FvRevision);
    if (1 + revisions_size > result->record_size)
        return false;
    content->revision_count = result->record[0];
    content->revisions = (const FvRevision *)(result->record + 1);
    for (int i = 0; i < content->revision_count; i++) {
        const FvRevision *revision = &content->revisions[i];
        if (revision->version.text[FV_HEX_LENGTH] ||
            !memchr(revision->condition, '\0', sizeof revision->condition))
            return false;
    }
    const uint8_t *at = result->record + 1 + revisions_size;
    const uint8_t *end = result->record + result->record_size;
    content->etag = fv_hex_copy(take_text(&at, end));
    content->media_type = take_text(&at, end);
    content->report = take_text(&at, end);
    content->body = (FvBytes){at, end - at};
    return content->report != NULL;
}

static FvResult *complete(FvResult *result)
{
    if (find_content(result))
        return result;
    free(result);
    return NULL;
}

FvResult *fv_result_make(FvHex key, const FvResultContent *content)
{
    const char *texts[] = {content->etag.text, content->media_type,
                           content->report ? content->report : ""};
    size_t revisions_size = content->revision_count * sizeof(FvRevision);
    size_t size = 1 + revisions_size + content->body.size;
    for (int i = 0; i < FV_COUNT(texts); i++)
        size += strlen(texts[i]) + 1;
    FvResult *result = allocate(key, size);
    if (!result)
        return NULL;
    result->record[0] = (uint8_t)content->revision_count;
    uint8_t *at = mempcpy(result->record + 1, content->revisions, revisions_size);
    for (int i = 0; i < FV_COUNT(texts); i++)
        at = mempcpy(at, texts[i], strlen(texts[i]) + 1);
    if (content->body.size > 0)
        memcpy(at, content->body.data, content->body.size);
    return complete(result);
}

FvResult *fv_result_read(FvHex key, FvBytes record)
{
    FvResult *result = record.size > 0 ? allocate(key, record.size) : NULL;
    if (!result)
        return NULL;
    memcpy(result->record, record.data, record.size);
    result->is_on_disk = true;
    return complete(result);
}
