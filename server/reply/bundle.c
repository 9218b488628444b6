#include "server/reply/bundle.h"

#include "codec/zip.h"
#include "server/common/text.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_BOUNDARY "fovea-5c0e1b7a94d3f268"
enum { LONGEST_HEAD = 640 }; /* of a part, without its report */

typedef struct {
    char text[FV_MAX_FILE_NAME + 1];
} FileName;

static FileName file_name(const FvNamedFile *file)
{
    FileName name = {0};
    fv_append(name.text, sizeof name.text, "%s", file->file_name ? file->file_name : file->name);
    if (!strchr(name.text, '.'))
        fv_append(name.text, sizeof name.text, ".%s", file->extension);
    return name;
}

/* The same files get the same boundary. Should one hold the usual, none can hold their digest. */
static FvHex choose_boundary(const FvNamedFile *files, int count)
{
    bool is_taken = false;
    for (int i = 0; i < count && !is_taken; i++)
        is_taken = memmem(files[i].bytes.data, files[i].bytes.size, USUAL_BOUNDARY,
                          strlen(USUAL_BOUNDARY)) != NULL;
    if (!is_taken)
        return (FvHex){USUAL_BOUNDARY};
    FvDigest digest = {0};
    for (int i = 0; i < count; i++)
        fv_digest_add(&digest, files[i].bytes);
    return fv_digest_hex(&digest);
}

static bool add_text(FvBuffer *out, const char *text, FvError *error)
{
    return fv_buffer_append(out, text, strlen(text), error);
}

static bool add_part(FvBuffer *out, const char *boundary, const FvNamedFile *file, FvError *error)
{
    char head[LONGEST_HEAD];
    snprintf(head, sizeof head,
             "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n"
             "Content-Type: %s%s",
             boundary, file->name, file_name(file).text, file->media_type,
             file->report ? "\r\nFovea-Report: " : "");
    return add_text(out, head, error) && add_text(out, file->report ? file->report : "", error) &&
           add_text(out, "\r\n\r\n", error) &&
           fv_buffer_append(out, file->bytes.data, file->bytes.size, error) &&
           add_text(out, "\r\n", error);
}

static bool write_form(FvBundle *bundle, const FvNamedFile *files, int count, FvError *error)
{
    FvHex boundary = choose_boundary(files, count);
    snprintf(bundle->media_type, sizeof bundle->media_type, "multipart/form-data; boundary=%s",
             boundary.text);
    size_t size = LONGEST_HEAD;
    for (int i = 0; i < count; i++)
        size +=
            LONGEST_HEAD + files[i].bytes.size + (files[i].report ? strlen(files[i].report) : 0);
    FvBuffer *out = &bundle->bytes;
    bool written = fv_buffer_reserve(out, size, error);
    for (int i = 0; written && i < count; i++)
        written = add_part(out, boundary.text, &files[i], error);
    return written && add_text(out, "--", error) && add_text(out, boundary.text, error) &&
           add_text(out, "--\r\n", error);
}

static bool list_entries(FvZipEntry *entries, FileName *names, const FvNamedFile *files, int count,
                         FvError *error)
{
    for (int i = 0; i < count; i++) {
        names[i] = file_name(&files[i]);
        entries[i] = (FvZipEntry){names[i].text, files[i].bytes};
        for (int j = 0; j < i; j++)
            if (strcasecmp(names[i].text, names[j].text) == 0)
                return fv_fail(error, FV_BAD_REQUEST,
                               "The outputs \"%s\" and \"%s\" would unpack to one file, %s. Rename "
                               "one of them.",
                               files[j].name, files[i].name, names[i].text);
    }
    return true;
}

static bool write_zip(FvBundle *bundle, const FvNamedFile *files, int count, FvError *error)
{
    FileName *names = calloc(count, sizeof *names);
    FvZipEntry *entries = calloc(count, sizeof *entries);
    snprintf(bundle->media_type, sizeof bundle->media_type, "application/zip");
    bool written = names && entries ? list_entries(entries, names, files, count, error) &&
                                          fv_zip_write(&bundle->bytes, entries, count, error)
                                    : fv_out_of_memory(error);
    free(names);
    free(entries);
    return written;
}

bool fv_bundle_files(FvBundle *bundle, FvBundleForm form, const FvNamedFile *files, int count,
                     FvError *error)
{
    return (form == FV_BUNDLE_ZIP ? write_zip : write_form)(bundle, files, count, error);
}
