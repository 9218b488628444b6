/* Writes WAV and FLAC. */
#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/sound/library.h"

#include <math.h>

enum { PIECE = 1 << 14, OVERHEAD = 1 << 20 };

static int format_code(const FvSink *sink, int bits)
{
    bool is_flac = sink->options.format == FV_FORMAT_FLAC;
    bool needs_rf64 = fv_image_bytes(sink->pixels) > UINT32_MAX - OVERHEAD;
    int bytes = is_flac ? SF_FORMAT_PCM_S8 : SF_FORMAT_PCM_U8;
    int samples[] = {bytes, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_FLOAT};
    return (is_flac      ? SF_FORMAT_FLAC
            : needs_rf64 ? SF_FORMAT_RF64
                         : SF_FORMAT_WAV) |
           samples[bits / 8 - 1];
}

/* libsndfile's own conversion either wraps around or rounds down. It takes an int's top bits. */
static bool write_integers(SNDFILE *file, FvImage sound, int bits)
{
    const float *samples = sound.data;
    float full = (float)(1 << (bits - 1));
    int piece[PIECE], step = PIECE / sound.channels;
    for (int first = 0; first < sound.width; first += step) {
        int frames = FV_MIN(step, sound.width - first);
        for (int i = 0; i < frames * sound.channels; i++, samples++) {
            float level = isnan(*samples) ? 0 : FV_CLAMP(*samples * full, -full, full - 1);
            piece[i] = (int)lrintf(level) * (1 << (32 - bits));
        }
        if (fv_sndfile.sf_writef_int(file, piece, frames) != frames)
            return false;
    }
    return true;
}

/* libsndfile fills the room of the chunk that it was told to leave out, under a name that makes
 * SciPy warn. The usual name for a filler is JUNK. */
static void rename_filler(FvBuffer *file)
{
    enum { FILLER_AT = 48 }; /* after the chunks "fmt " and "fact" */
    if (FV_HAS_MARK(((FvBytes){file->data, file->size}), FILLER_AT, "PAD "))
        memcpy(file->data + FILLER_AT, (char[]){'J', 'U', 'N', 'K'}, 4);
}

static size_t file_bound(const FvSink *sink)
{
    return fv_image_bytes(sink->pixels) + OVERHEAD;
}

static size_t host_bytes(const FvSink *sink)
{
    return fv_image_bytes(sink->pixels) + file_bound(sink);
}

static bool encode_sound(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    if (!fv_sound_load(error) || !fv_buffer_reserve(&sink->file, file_bound(sink), error))
        return false;
    FvImage sound = sink->pixels;
    int bits = sink->options.depth; /* which the sink has settled */
    SF_INFO info = {.samplerate = (int)lround(sink->metadata.rate),
                    .channels = sound.channels,
                    .format = format_code(sink, bits)};
    FvSoundStream stream = {.output = &sink->file, .error = error};
    SNDFILE *file = fv_sound_open(&stream, &info);
    if (file) /* that chunk holds the time of day */
        fv_sndfile.sf_command(file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
    bool done = file && (bits < 32 ? write_integers(file, sound, bits)
                                   : fv_sndfile.sf_writef_float(file, sound.data, sound.width) ==
                                         sound.width);
    if (!done)
        fv_fail_parameter(error, FV_UNUSABLE, "format",
                          "%s cannot hold %d channels at %d Hz (%s). Ask for format=wav or npy.",
                          fv_format_info(sink->options.format)->title, info.channels,
                          info.samplerate, fv_sndfile.sf_strerror(file));
    if (file)
        fv_sndfile.sf_close(file);
    if (bits == 32)
        rename_filler(&sink->file);
    return !fv_failed(error);
}

const FvWriter fv_wav_writer = {
    .max_depth = 32, .max_side = FV_MAX_SIDE, .host_bytes = host_bytes, .encode = encode_sound};
const FvWriter fv_flac_writer = {
    .max_depth = 24, .max_side = FV_MAX_SIDE, .host_bytes = host_bytes, .encode = encode_sound};
