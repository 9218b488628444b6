#include "codec/tiff/file.h"

#include "codec/bytes.h"

#include <stdio.h>

/* The most that libtiff may allocate at once for a file that it reads, beyond the file's size. */
#define MAX_ALLOCATION (2 * FV_GIB)

static FvBytes content(const FvTiffFile *file)
{
    return file->output ? (FvBytes){file->output->data, file->output->size} : file->input;
}

static tmsize_t on_read(thandle_t handle, void *bytes, tmsize_t wanted)
{
    FvTiffFile *file = handle;
    FvBytes rest = fv_bytes_from(content(file), file->position);
    size_t size = FV_MIN(rest.size, (size_t)wanted);
    if (size)
        memcpy(bytes, rest.data, size);
    file->position += size;
    return (tmsize_t)size;
}

static tmsize_t on_write(thandle_t handle, void *bytes, tmsize_t size)
{
    FvTiffFile *file = handle;
    FvBuffer *output = file->output;
    size_t end = file->position + (size_t)size;
    if (!output || !fv_buffer_reserve(output, end, file->error))
        return -1;
    if (file->position > output->size)
        memset(output->data + output->size, 0, file->position - output->size);
    memcpy(output->data + file->position, bytes, (size_t)size);
    output->size = FV_MAX(output->size, end);
    file->position = end;
    return size;
}

static toff_t on_size(thandle_t handle)
{
    return content(handle).size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    FvTiffFile *file = handle;
    uint64_t base = whence == SEEK_CUR ? file->position : whence == SEEK_END ? on_size(file) : 0;
    file->position = base + offset;
    return file->position;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

/* Lets libtiff decode from the upload itself. It does not write to a map. */
static int on_map(thandle_t handle, void **base, toff_t *size)
{
    const FvTiffFile *file = handle;
    *base = (void *)file->input.data;
    *size = file->input.size;
    return file->output == NULL;
}

static __attribute__((format(printf, 4, 0))) int
on_error(TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
    (void)tiff;
    (void)module;
    FvTiffFile *file = handle;
    if (!file->complaint[0])
        vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
    return 1;
}

/* These decoders only warn of damage, and go on to make up pixels. */
static __attribute__((format(printf, 4, 0))) int
on_warning(TIFF *tiff, void *handle, const char *module, const char *format, va_list arguments)
{
    static const char *const lenient[] = {"Fax3Decode", "Fax4Decode", "JPEGLib", "PackBitsDecode"};
    for (int i = 0; module && i < FV_COUNT(lenient); i++)
        if (strstr(module, lenient[i]))
            return on_error(tiff, handle, module, format, arguments);
    return 1;
}

TIFF *fv_tiff_open(FvTiffFile *file, const char *mode)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)(MAX_ALLOCATION + file->input.size));
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    TIFF *tiff = TIFFClientOpenExt("file", mode, file, on_read, on_write, on_seek, on_close,
                                   on_size, on_map, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}
