/* What all readers have in common. */
#include "codec/format.h"
#include "core/arena.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *title(const FvInput *input)
{
    return fv_format_info(input->header.format)->title;
}

bool fv_input_damaged(const FvInput *input, FvError *error, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fv_fail(error, FV_UNUSABLE, "The %s file is damaged: %s. Send an intact copy.",
                   title(input), cause);
}

bool fv_input_truncated(const FvInput *input, FvError *error)
{
    return fv_fail(error, FV_UNUSABLE,
                   "The %s file is truncated: it ends too soon, after %zu bytes. Send all of it.",
                   title(input), input->file.size);
}

void fv_input_warn(FvInput *input, const char *warning)
{
    if (!input->header.warning)
        input->header.warning = warning;
}

bool fv_input_describe(FvInput *input, int64_t width, int64_t height, int64_t channels, FvType type,
                       FvError *error)
{
    if (width < 1 || height < 1 || channels < 1)
        return fv_fail(error, FV_UNUSABLE,
                       "The %s file has no pixels: its size is %" PRId64 " by %" PRId64
                       " by %" PRId64 ". Send one that is not empty.",
                       title(input), width, height, channels);
    size_t limit = FV_MIN(input->options.max_pixels, (size_t)INT32_MAX);
    if (width > FV_MAX_SIDE || height > FV_MAX_SIDE || (size_t)(width * height) > limit)
        return fv_fail(error, FV_TOO_LARGE,
                       "The %s file has %" PRId64 " by %" PRId64 " pixels, and the limit is %zu "
                       "in all. Send a smaller image, or raise the daemon's max-pixels setting.",
                       title(input), width, height, limit);
    if (channels > FV_MAX_CHANNELS)
        return fv_fail(error, FV_UNUSABLE,
                       "The %s file has %" PRId64 " channels, and the limit is %d. Send fewer; an "
                       "array's axes are height, width and channels, unless the query says "
                       "otherwise, as in axes=zyx.",
                       title(input), channels, FV_MAX_CHANNELS);

    input->stored = fv_interleaved(fv_shape((int)width, (int)height, (int)channels, type), NULL);
    input->stored.alpha = channels == 2 || channels == 4 ? FV_STRAIGHT : FV_NO_ALPHA;
    return true;
}

bool fv_input_refuse_pages(const FvInput *input, FvError *error)
{
    int count = input->header.page_count;
    return fv_fail_parameter(
        error, FV_UNUSABLE, "page",
        "The %s file has %d pages or frames. Choose one with page=0 to page=%d, "
        "or take each in turn with page=all.%s",
        title(input), count, count - 1,
        input->header.timing.is_timed ? " With format=webp or format=gif, it stays an animation."
        : input->header.format == FV_FORMAT_TIFF
            ? " If they are the planes of a volume, add axes=zyx."
            : "");
}

int fv_input_choose_page(FvInput *input, int page_count, FvError *error)
{
    int page = input->options.page;
    input->header.page_count = page_count;
    bool may_animate = input->options.may_animate && input->header.timing.is_timed;
    if (page == FV_ONLY_PAGE && page_count > 1 && !may_animate && !input->options.takes_first_page)
        fv_input_refuse_pages(input, error);
    else if (page >= page_count)
        fv_fail_parameter(error, FV_UNUSABLE, "page",
                          "The %s file has no page %d. Pages count from 0, and its last is %d.",
                          title(input), page, page_count - 1);
    else
        return FV_MAX(page, 0);
    return -1;
}

void fv_input_keep_profile(FvInput *input, FvBytes profile)
{
    free(input->profile_copy);
    bool fits = profile.size > 0 && profile.size <= FV_MAX_PROFILE_BYTES;
    input->profile_copy = fits ? malloc(profile.size) : NULL;
    input->metadata.profile = (FvBytes){0};
    if (input->profile_copy)
        input->metadata.profile =
            (FvBytes){memcpy(input->profile_copy, profile.data, profile.size), profile.size};
}

void *fv_input_pixels(FvInput *input, FvError *error)
{
    if (!input->pixels)
        input->pixels =
            fv_take_memory(input->device->host_pool, fv_image_bytes(input->stored), error);
    input->stored.data = input->pixels;
    return input->pixels;
}

bool fv_input_take_samples(FvInput *input, const uint8_t *samples, FvError *error)
{
    if ((uintptr_t)samples % fv_type_size(input->stored.type) == 0)
        input->stored.data = (void *)samples; /* an input is never written */
    else if (fv_input_pixels(input, error))
        memcpy(input->pixels, samples, fv_image_bytes(input->stored));
    return input->stored.data != NULL;
}

bool fv_input_take_numbers(FvInput *input, const uint8_t *numbers, FvNumberFormat format,
                           FvError *error)
{
    FvType type = input->stored.type;
    if (fv_numbers_are_native(format, type))
        return fv_input_take_samples(input, numbers, error);
    void *pixels = fv_input_pixels(input, error);
    if (pixels)
        fv_numbers_convert(pixels, type, numbers, format, fv_sample_count(input->stored),
                           &input->rounding);
    return pixels != NULL;
}

FvImage fv_input_upload(FvInput *input, FvExec *x)
{
    return fv_upload(x, input->stored);
}

/* A drawing's groups, masks and filters each take a layer of its size. */
size_t fv_input_scratch(const FvInput *input)
{
    return input->scratch_bytes +
           (input->reader->is_vector ? 10 * fv_image_bytes(input->stored) : 0);
}
