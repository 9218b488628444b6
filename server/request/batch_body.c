#include "server/request/batch_body.h"

#include "ops/plan.h"
#include "server/common/text.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_NAME = 1024 };

/* Takes over what the file has unpacked, also on failure. */
static bool add_file(FvBatchBody *body, FvItemFile file, FvBytes name, FvError *error)
{
    if (body->count == FV_MAX_ITEMS)
        fv_fail(error, FV_TOO_LARGE, "The batch has more than %d files. Send it as several.",
                FV_MAX_ITEMS);
    else if (!(file.name = strndup(name.size ? (const char *)name.data : "",
                                   FV_MIN(name.size, LONGEST_NAME))))
        fv_out_of_memory(error);
    if (!file.name) {
        fv_pool_free(body->reader.pool, file.unpacked);
        return false;
    }
    if (!file.bytes.data)
        file.bytes = fv_bytes_of("");
    body->files[body->count++] = file;
    return true;
}

static bool take_archived(void *owner, FvArchivedFile archived, FvError *error)
{
    FvBatchBody *body = owner;
    FvItemFile file = {NULL, archived.bytes, archived.unpacked, archived.defect};
    for (int i = 0; archived.same_as && i < body->count; i++)
        if (strcmp(body->files[i].name, archived.same_as) == 0)
            file.bytes = body->files[i].bytes;
    return add_file(body, file, fv_bytes_of(archived.path), error);
}

static bool take_part(void *owner, const FvPart *part, FvError *error)
{
    FvBatchBody *body = owner;
    if (strcmp(part->name, FV_IMAGE_PART) != 0)
        return fv_form_add(&body->shared, part, error);
    return add_file(body, (FvItemFile){.bytes = part->content}, part->file_name, error);
}

/* Only a lone part is taken for an archive. Among others, it would shift their numbers. */
static bool read_form(FvArchiveReader *reader, const char *content_type, FvBytes bytes,
                      FvError *error)
{
    FvBatchBody *body = reader->owner;
    if (!fv_form_visit(content_type, bytes, take_part, body, error))
        return false;
    if (body->count != 1 || !fv_is_archive(body->files[0].bytes))
        return true;
    free(body->files[0].name);
    body->count = 0;
    return fv_archive_read(reader, body->files[0].bytes, error);
}

static bool read_files(FvArchiveReader *reader, const char *content_type, FvBytes bytes,
                       FvError *error)
{
    if (fv_is_form(content_type, bytes))
        return read_form(reader, content_type, bytes, error);
    if (fv_is_archive(bytes))
        return fv_archive_read(reader, bytes, error);
    return fv_fail(error, bytes.size ? FV_UNSUPPORTED : FV_BAD_REQUEST,
                   "A batch is a tar, a gzipped tar, a ZIP, or a form as from curl -F image=@a.jpg "
                   "-F image=@b.jpg, and this body is none of them. A single file goes to "
                   "/v1/run.");
}

FvBatchBody *fv_batch_body_read(const char *content_type, FvBytes bytes, FvArchiveReader limits,
                                FvError *error)
{
    FvBatchBody *body = fv_calloc(sizeof *body, error);
    if (!body)
        return NULL;
    body->reader = limits;
    body->reader.take = take_archived;
    body->reader.owner = body;
    if (read_files(&body->reader, content_type, bytes, error) && body->count == 0)
        fv_fail_parameter(
            error, FV_BAD_REQUEST, FV_IMAGE_PART,
            "The batch has no files. In a form, each is a part named 'image', as from "
            "curl -F image=@a.jpg -F image=@b.jpg. In an archive, hidden files and "
            "folders are passed over.");
    if (!fv_failed(error))
        return body;
    fv_batch_body_free(body);
    return NULL;
}

void fv_batch_body_free(FvBatchBody *body)
{
    if (!body)
        return;
    *body->reader.budget.used -= body->reader.unpacked;
    for (int i = 0; i < body->count; i++) {
        free(body->files[i].name);
        fv_pool_free(body->reader.pool, body->files[i].unpacked);
    }
    free(body);
}
