#include "codec/stack.h"

#include <inttypes.h>
#include <stdio.h>

int64_t fv_stack_length(const FvStackShape *shape, char axis)
{
    int index = fv_axis_index(shape->axes, axis);
    return index < 0 ? 1 : shape->lengths[index];
}

bool fv_input_may_be_stack(const FvInput *input)
{
    const FvReadOptions *options = &input->options;
    return options->pages_are_times ||
           (options->page == FV_ONLY_PAGE && !options->takes_first_page);
}

/* A part may lack some of the image's axes: a PSF has no time, and a flat field no depth. */
FvAxes fv_input_given_axes(const FvInput *input, int count)
{
    if (!input->options.is_part)
        return input->options.axes;
    FvAxes axes = count > 1 ? input->options.image_axes : (FvAxes){""};
    for (const char *axis = "tcz"; *axis && fv_axis_count(axes) > count; axis++)
        axes = fv_without_axis(axes, *axis);
    return axes;
}

bool fv_refuse_axes(FvAxes axes, const int64_t *lengths, int count, FvError *error)
{
    static const char *const usual[] = {"yx", "zyx", "zcyx", "tzcyx"};
    char shape[24 * (FV_MAX_AXES + 1)] = "", advice[64] = "Leave axes out";
    for (int i = 0, at = 0; i < FV_MIN(count, FV_MAX_AXES + 1); i++)
        at += sprintf(shape + at, "%s%" PRId64, i ? ", " : "", lengths[i]);
    if (count >= 2 && count <= FV_MAX_AXES)
        sprintf(advice, "Name each in the file's order, as in axes=%s", usual[count - 2]);
    return fv_fail_parameter(error, FV_UNUSABLE, "axes",
                             "axes=%s does not fit the file, whose shape is (%s). %s.",
                             axes.letters, shape, advice);
}

bool fv_refuse_series(FvError *error)
{
    return fv_fail_parameter(error, FV_UNUSABLE, "series",
                             "series picks one image of an OME-TIFF, and this file is none. Leave "
                             "it out.");
}

static bool check_lengths(const FvInput *input, const FvStackShape *shape, FvError *error)
{
    int64_t depth = fv_stack_length(shape, 'z'), times = fv_stack_length(shape, 't');
    size_t plane = fv_pixel_count(input->stored);
    size_t limit = FV_MIN(input->options.max_pixels, (size_t)INT32_MAX);
    if (depth < 1 || times < 1)
        return fv_fail(error, FV_UNUSABLE, "The stack has no planes. Send one that is not empty.");
    if ((size_t)depth > limit / plane || depth * input->stored.height > FV_MAX_SIDE)
        return fv_fail(error, FV_TOO_LARGE,
                       "The volume has %" PRId64 " planes of %d by %d pixels, and the limit is %zu "
                       "in all. Send a smaller one, or raise the daemon's max-pixels setting.",
                       depth, input->stored.width, input->stored.height, limit);
    if (times > FV_MAX_TIME_POINTS)
        return fv_fail_parameter(error, FV_TOO_LARGE, "axes",
                                 "The stack has %" PRId64 " time points, and the limit is %d. "
                                 "Split it.",
                                 times, FV_MAX_TIME_POINTS);
    if (input->options.page >= times)
        return fv_fail_parameter(error, FV_UNUSABLE, "page",
                                 "The stack has no time point %d. They count from 0, and its last "
                                 "is %" PRId64 ".",
                                 input->options.page, times - 1);
    return true;
}

bool fv_input_describe_stack(FvInput *input, const FvStackShape *shape, FvAxes layout, FvType type,
                             FvError *error)
{
    int64_t channels = fv_stack_length(shape, 'c');
    if (channels > FV_MAX_CHANNELS)
        return fv_fail_parameter(error, FV_UNUSABLE, "axes",
                                 "With the axes %s the stack has %" PRId64 " channels, and the "
                                 "limit is %d. If they are planes, say so, as in axes=zyx.",
                                 shape->axes.letters, channels, FV_MAX_CHANNELS);
    if (!fv_input_describe(input, fv_stack_length(shape, 'x'), fv_stack_length(shape, 'y'),
                           channels, type, error) ||
        !check_lengths(input, shape, error))
        return false;
    FvImage volume = fv_deepened(input->stored, (int)fv_stack_length(shape, 'z'));
    input->stored = fv_laid_out(volume, layout.letters, NULL);
    input->stored.alpha = FV_NO_ALPHA;
    input->metadata.stack.axes = shape->axes;
    input->metadata.stack.layout = layout;
    input->header.page_count = (int)fv_stack_length(shape, 't');
    return true;
}

FvRuns fv_runs_of_time_point(FvImage shape, FvAxes layout)
{
    size_t count = 1;
    for (int i = 0; i < fv_axis_index(layout, 't'); i++)
        count *= (size_t)fv_length_along(shape, layout.letters[i]);
    return (FvRuns){count, fv_sample_count(shape) / count};
}

bool fv_input_take_time_point(FvInput *input, const uint8_t *numbers, FvNumberFormat format,
                              FvError *error)
{
    FvType type = input->stored.type;
    FvRuns runs = fv_runs_of_time_point(input->stored, input->metadata.stack.layout);
    size_t times = (size_t)input->header.page_count, run_bytes = runs.length * format.bytes;
    numbers += (size_t)fv_input_time(input) * run_bytes;
    if (runs.count == 1 || times == 1)
        return fv_input_take_numbers(input, numbers, format, error);
    uint8_t *pixels = fv_input_pixels(input, error);
    for (size_t i = 0; pixels && i < runs.count; i++)
        fv_numbers_convert(pixels + i * runs.length * fv_type_size(type), type,
                           numbers + i * times * run_bytes, format, runs.length, &input->rounding);
    return pixels != NULL;
}
