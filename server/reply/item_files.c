#include "server/reply/item_files.h"

#include "core/utf8.h"
#include "server/common/text.h"
#include "server/reply/problem.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_STEM = FV_MAX_FILE_NAME - 32 };

typedef struct {
    char number[12], file_name[FV_MAX_FILE_NAME + 1], media_type[96];
    char *report;
    void *bytes;
} Kept;

struct FvItemFiles {
    FvPool *pool;
    size_t size;
    int count;
    FvNamedFile *named;
    Kept kept[];
};

FvItemFiles *fv_item_files_create(int count, FvPool *pool)
{
    FvItemFiles *files = calloc(1, sizeof *files + count * sizeof(Kept));
    if (!files || !(files->named = calloc(count, sizeof *files->named))) {
        free(files);
        return NULL;
    }
    files->pool = pool;
    return files;
}

void fv_item_files_free(FvItemFiles *files)
{
    if (!files)
        return;
    for (int i = 0; i < files->count; i++) {
        free(files->kept[i].report);
        fv_pool_free(files->pool, files->kept[i].bytes);
    }
    free(files->named);
    free(files);
}

static const char *extension_for(const char *media_type)
{
    if (strcmp(media_type, FV_PROBLEM_TYPE) == 0)
        return "problem.json";
    for (FvFormat format = FV_FORMAT_DEFAULT + 1; format < FV_FORMAT_COUNT; format++)
        if (strcmp(fv_format_media_type(format), media_type) == 0)
            return fv_format_name(format);
    return strcmp(media_type, "application/zip") == 0 ? "zip" : "multipart";
}

/* The path without its extension, so that it is safe between quotes and unpacks within its folder.
 */
static void write_stem(char *stem, const char *path)
{
    size_t size = 0;
    for (size_t length; *path; path += length + (path[length] != 0)) {
        length = strcspn(path, "/\\");
        if (strspn(path, ". ") >= length)
            continue;
        const char *dot = path[length] ? NULL : memrchr(path + 1, '.', length - 1);
        size_t kept = dot ? (size_t)(dot - path) : length;
        if (size > 0 && size < LONGEST_STEM)
            stem[size++] = '/';
        kept = FV_MIN(kept, LONGEST_STEM - size);
        memcpy(stem + size, path, kept);
        size += kept;
    }
    stem[size] = 0;
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)stem[i] < ' ' || strchr("\":\x7f", stem[i]))
            stem[i] = '_';
    for (size_t valid; (valid = fv_valid_utf8_size(fv_bytes_of(stem))) < size;)
        stem[valid] = '_';
}

static bool is_taken(const FvItemFiles *files, const char *file_name)
{
    for (int i = 0; i < files->count; i++)
        if (strcasecmp(files->kept[i].file_name, file_name) == 0)
            return true;
    return false;
}

/* a.jpg and a.png would both give a.webp, so the second gets a number. */
static void name_file(const FvItemFiles *files, Kept *kept, const char *path)
{
    char stem[LONGEST_STEM + 1];
    const char *extension = extension_for(kept->media_type);
    write_stem(stem, path);
    snprintf(kept->file_name, sizeof kept->file_name, "%s.%.12s", *stem ? stem : kept->number,
             extension);
    for (int number = files->count; is_taken(files, kept->file_name); number++)
        snprintf(kept->file_name, sizeof kept->file_name, "%s-%d.%.12s", stem, number, extension);
}

bool fv_item_files_add(FvItemFiles *files, const char *name, FvBytes bytes, const char *media_type,
                       const char *report, FvError *error)
{
    Kept *kept = &files->kept[files->count];
    snprintf(kept->number, sizeof kept->number, "%d", files->count);
    snprintf(kept->media_type, sizeof kept->media_type, "%s", media_type);
    name_file(files, kept, name);
    kept->report = report ? strdup(report) : NULL;
    kept->bytes = fv_pool_alloc(files->pool, bytes.size);
    files->named[files->count++] = (FvNamedFile){.name = kept->number,
                                                 .file_name = kept->file_name,
                                                 .media_type = kept->media_type,
                                                 .report = kept->report,
                                                 .bytes = {kept->bytes, bytes.size}};
    if (!kept->bytes || (report && !kept->report))
        return fv_out_of_memory(error);
    if (bytes.size > 0)
        memcpy(kept->bytes, bytes.data, bytes.size);
    files->size += bytes.size;
    return true;
}

bool fv_item_files_add_problem(FvItemFiles *files, const char *name, const FvError *problem,
                               FvError *error)
{
    char *text = fv_json_document(fv_problem(problem, fv_http_status(problem->status)));
    bool added =
        text ? fv_item_files_add(files, name, fv_bytes_of(text), FV_PROBLEM_TYPE, NULL, error)
             : fv_out_of_memory(error);
    free(text);
    return added;
}

size_t fv_item_files_size(const FvItemFiles *files)
{
    return files->size;
}

bool fv_item_files_bundle(const FvItemFiles *files, FvBundleForm form, FvBundle *bundle,
                          FvError *error)
{
    return fv_bundle_files(bundle, form, files->named, files->count, error);
}
