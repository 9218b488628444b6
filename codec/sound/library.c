#include "codec/sound/library.h"

#include "codec/format.h"

FvSndfileLibrary fv_sndfile;

bool fv_sound_load(FvError *error)
{
    static const char *const names[] = {FV_SNDFILE_FUNCTIONS(FV_FUNCTION_NAME) NULL};
    static FvLazyLibrary library = {.library = {FOVEA_LIBSNDFILE, "WAV and FLAC", names},
                                    .functions = &fv_sndfile};
    return fv_library_need(&library, error);
}

static sf_count_t length_of(void *context)
{
    return (sf_count_t)((FvSoundStream *)context)->bytes.size;
}

static sf_count_t tell(void *context)
{
    return ((FvSoundStream *)context)->position;
}

static sf_count_t seek(sf_count_t offset, int whence, void *context)
{
    sf_count_t size = length_of(context);
    sf_count_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(context) : size;
    return ((FvSoundStream *)context)->position = base + FV_CLAMP(offset, -base, size - base);
}

static sf_count_t read_bytes(void *to, sf_count_t count, void *context)
{
    FvSoundStream *stream = context;
    count = FV_CLAMP(count, 0, length_of(stream) - stream->position);
    if (count > 0)
        memcpy(to, stream->bytes.data + stream->position, (size_t)count);
    stream->position += count;
    return count;
}

/* A header is written again at the end, when the length is known. */
static sf_count_t write_bytes(const void *from, sf_count_t count, void *context)
{
    FvSoundStream *stream = context;
    FvBuffer *file = stream->output;
    size_t over = (size_t)FV_MIN(count, length_of(stream) - stream->position);
    if (over > 0)
        memcpy(file->data + stream->position, from, over);
    if (!fv_buffer_append(file, (const uint8_t *)from + over, (size_t)count - over, stream->error))
        return 0;
    stream->bytes = (FvBytes){file->data, file->size};
    stream->position += count;
    return count;
}

SNDFILE *fv_sound_open(FvSoundStream *stream, SF_INFO *info)
{
    SF_VIRTUAL_IO io = {length_of, seek, read_bytes, write_bytes, tell};
    return fv_sndfile.sf_open_virtual(&io, stream->output ? SFM_WRITE : SFM_READ, info, stream);
}
