/* WAV and FLAC, as a signal of floats from -1 to 1 with a channel for each of the file's. */
#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/sound/library.h"

enum { COUNTING_ROOM = 1 << 14, LEAST_UNKNOWN_SIZE = 0x7fff0000 };

static SNDFILE *open_file(FvInput *input, FvSoundStream *stream, SF_INFO *info, FvError *error)
{
    *stream = (FvSoundStream){.bytes = input->file};
    *info = (SF_INFO){0};
    SNDFILE *file = fv_sound_open(stream, info);
    if (!file)
        fv_fail(error, FV_UNUSABLE,
                "The %s file cannot be read (%s). Send an intact copy, or save it as plain PCM.",
                fv_format_info(input->header.format)->title, fv_sndfile.sf_strerror(NULL));
    return file;
}

/* The size that a WAV file gives itself, or 0. */
static uint64_t claimed_size(FvBytes file)
{
    enum { DS64_AT = 12, LONG_SIZE_AT = 20 };
    if (FV_HAS_MARK(file, DS64_AT, "ds64") && file.size >= LONG_SIZE_AT + sizeof(uint64_t))
        return fv_le64(file.data + LONG_SIZE_AT);
    return FV_HAS_MARK(file, 0, "RIFF")   ? fv_le32(file.data + 4)
           : FV_HAS_MARK(file, 0, "RIFX") ? fv_be32(file.data + 4)
                                          : 0;
}

/* libsndfile takes what there is without a word. A program that writes to a pipe cannot know the
 * size, and claims about 2 or 4 GiB. Some count the first 8 bytes, or a missing pad byte. */
static bool is_cut_short(FvBytes file)
{
    uint64_t claimed = claimed_size(file);
    bool is_known = claimed < LEAST_UNKNOWN_SIZE || (claimed > UINT32_MAX && claimed < INT64_MAX);
    return is_known && claimed > file.size;
}

/* A FLAC file that was written to a pipe does not say its length. */
static sf_count_t count_frames(SNDFILE *file, int channels, sf_count_t most)
{
    float room[COUNTING_ROOM];
    sf_count_t count = 0;
    for (sf_count_t got = 1; got > 0 && count <= most; count += got)
        got = fv_sndfile.sf_readf_float(file, room, COUNTING_ROOM / channels);
    return count;
}

static int bits_of(int format)
{
    switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_24:
        return 24;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
    case SF_FORMAT_DOUBLE:
        return 0;
    default:
        return 16;
    }
}

static bool open_sound(FvInput *input, FvError *error)
{
    if (is_cut_short(input->file))
        return fv_input_truncated(input, error);
    FvSoundStream stream;
    SF_INFO info;
    SNDFILE *file = fv_sound_load(error) ? open_file(input, &stream, &info, error) : NULL;
    if (!file)
        return false;
    if (info.frames == SF_COUNT_MAX)
        info.frames = count_frames(file, info.channels, (sf_count_t)input->options.max_pixels);
    fv_sndfile.sf_close(file);
    if (info.frames == 0 || info.channels > FV_MAX_CHANNELS)
        return fv_fail(error, FV_UNUSABLE,
                       "The recording has %lld samples in each of %d channels. Send one that is "
                       "not empty, with at most %d channels.",
                       (long long)info.frames, info.channels, FV_MAX_CHANNELS);
    if (!fv_input_describe(input, info.frames, 1, info.channels, FV_F32, error))
        return false;
    input->stored.kind = FV_SIGNAL;
    input->stored.alpha = FV_NO_ALPHA;
    input->numbers.kind = FV_FLOAT;
    input->metadata.rate = info.samplerate;
    input->metadata.sound_bits = bits_of(info.format);
    return true;
}

static bool decode_sound(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    FvSoundStream stream;
    SF_INFO info;
    float *samples = fv_input_pixels(input, error);
    SNDFILE *file = samples ? open_file(input, &stream, &info, error) : NULL;
    if (!file)
        return false;
    sf_count_t count = fv_sndfile.sf_readf_float(file, samples, input->stored.width);
    bool is_whole = count == input->stored.width && !fv_sndfile.sf_error(file);
    fv_sndfile.sf_close(file);
    return is_whole || fv_input_damaged(input, error, "not all of its %d samples can be read",
                                        input->stored.width);
}

const FvReader fv_sound_reader = {.open = open_sound, .decode = decode_sound};
