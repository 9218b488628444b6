#include "codec/tiff/stack.h"

#include "codec/bytes.h"
#include "codec/tiff/pages.h"
#include "core/axes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <tiff.h>

static int64_t number_of(FvIfd ifd, int tag, int otherwise)
{
    return (int64_t)FV_MIN(fv_ifd_number(fv_ifd_find(ifd, tag), 0, otherwise), 0x1p60);
}

/* ---- The axes ---- */

/* All of a file's lengths, in the order in which tifffile has them. */
typedef struct {
    int64_t lengths[FV_MAX_AXES + 1];
    int count;
    int y, samples; /* indices; the second is -1 where a pixel is one sample */
} Lengths;

static Lengths lengths_of(const FvTiffAxes *found, FvIfd first)
{
    Lengths all = {.count = found->count, .samples = -1};
    memcpy(all.lengths, found->pages.lengths, found->count * sizeof *all.lengths);
    int64_t samples = number_of(first, TIFFTAG_SAMPLESPERPIXEL, 1);
    if (samples > 1 && number_of(first, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE)
        all.lengths[all.samples = all.count++] = samples;
    all.lengths[all.y = all.count++] = number_of(first, TIFFTAG_IMAGELENGTH, 0);
    all.lengths[all.count++] = number_of(first, TIFFTAG_IMAGEWIDTH, 0);
    if (samples > 1 && all.samples < 0)
        all.lengths[all.samples = all.count++] = samples;
    return all;
}

/* The samples of a pixel are channels, where the axes leave them out. */
static FvAxes with_samples(FvAxes axes, const Lengths *all)
{
    if (all->samples < 0 || fv_axis_count(axes) != all->count - 1 || fv_has_axis(axes, 'c'))
        return axes;
    memmove(axes.letters + all->samples + 1, axes.letters + all->samples,
            all->count - all->samples);
    axes.letters[all->samples] = 'c';
    return axes;
}

static bool fits(FvAxes axes, const Lengths *all, const FvTiffAxes *found)
{
    bool is_array = found->describer == FV_BY_TIFFFILE; /* whose axes may be in any order */
    return fv_axis_count(axes) == all->count && fv_axis_index(axes, 't') < found->count &&
           (is_array || strncmp(axes.letters + all->y, "yx", 2) == 0) &&
           (all->samples < all->y || axes.letters[all->samples] == 'c');
}

static bool refuse_description(const FvInput *input, const FvTiffAxes *found, FvError *error)
{
    int series = input->options.series;
    if (series ? series > found->series_count : found->series_count > 1)
        return fv_fail_parameter(error, FV_UNUSABLE, "series",
                                 "The OME-TIFF file holds %d image%s. Choose one with series=0 to "
                                 "series=%d, or take each page in turn with page=all.",
                                 found->series_count,
                                 found->series_count > 1 ? "s, such as a stage's positions" : "",
                                 found->series_count - 1);
    return fv_fail_parameter(error, FV_UNUSABLE, "axes",
                             "The TIFF file's description lists %" PRId64 " planes, and the file "
                             "has %d. Save all in one file, or say what its pages are, as in "
                             "axes=zyx, or take each in turn with page=all.",
                             found->stated, input->index.page_count);
}

static bool refuse_axes(const FvInput *input, FvAxes chosen, const Lengths *all, FvError *error)
{
    bool names_all = fv_axis_count(chosen) == all->count;
    if (all->samples >= 0 && names_all && chosen.letters[all->samples] != 'c')
        return fv_fail_parameter(error, FV_UNUSABLE, "axes",
                                 "With the axes %s, the TIFF file has its %c as the %" PRId64
                                 " colors of a pixel. If they are no colors, save it as gray: in "
                                 "tifffile, with photometric='minisblack'.",
                                 chosen.letters, chosen.letters[all->samples],
                                 all->lengths[all->samples]);
    if (!names_all && !fv_is_stack(input->options.axes) && fv_has_axis(chosen, 'c'))
        return fv_fail_parameter(error, FV_UNUSABLE, "page",
                                 "The TIFF file has channels that are each in color. Save them as "
                                 "gray, or take each page in turn with page=all.");
    return fv_refuse_axes(chosen, all->lengths, all->count, error);
}

/* A part's own axes hold, unless the request names as many. */
static FvAxes choose_axes(const FvInput *input, const FvTiffAxes *found, const Lengths *all)
{
    FvAxes own = found->pages.axes, given = input->options.axes;
    if (fv_axis_count(own) == found->count)
        own = found->plane_count > 1 && fv_is_stack(own) ? fv_with_axis(fv_with_axis(own, 'y'), 'x')
                                                         : (FvAxes){""};
    if (!input->options.is_part)
        return fv_is_stack(given) ? given : own;
    if (fv_is_stack(own))
        return fv_axis_count(given) == fv_axis_count(own) ? given : own;
    FvAxes inherited = fv_input_given_axes(input, all->count);
    /* tifffile saves three or four planes as the colors of one page. */
    bool has_planes =
        found->describer == FV_BY_TIFFFILE && all->samples == 0 && inherited.letters[0] == 'z';
    return found->count > 0 || has_planes ? inherited : (FvAxes){""};
}

static FvTiffAxes recall_axes(FvInput *input)
{
    FvPageIndex *index = &input->index;
    FvTiffAxes found;
    _Static_assert(sizeof found <= sizeof index->axes_memo, "The memo holds the axes");
    memcpy(&found, index->axes_memo, sizeof found);
    if (found.plane_count == 0)
        found = fv_tiff_read_axes(input->file, index->page_count, input->options.series,
                                  &input->metadata.stack);
    memcpy(index->axes_memo, &found, sizeof found);
    return found;
}

/* A page's number among those of this time point, or -1 where it belongs to another. */
static int rank_of(const FvInput *input, const FvTiffStack *stack, int page)
{
    int64_t position = stack->position_of_page ? stack->position_of_page[page] : page, faster = 1;
    for (int i = stack->found.count - 1; i > fv_axis_index(stack->layout, 't'); i--)
        faster *= stack->shape.lengths[i];
    int64_t times = fv_stack_length(&stack->shape, 't');
    if (position < 0 || position / faster % times != fv_input_time(input))
        return -1;
    return (int)(position / faster / times * faster + position % faster);
}

static bool is_folded(const FvTiffStack *stack)
{
    return stack->found.plane_count > stack->page_count;
}

static bool find_first_page(FvInput *input, FvTiffStack *stack, FvError *error)
{
    if (stack->found.is_shuffled) {
        stack->position_of_page = fv_calloc((size_t)stack->page_count * sizeof(int), error);
        if (!stack->position_of_page)
            return false;
        if (!fv_tiff_order_pages(input->file, stack->position_of_page, stack->page_count,
                                 input->options.series))
            return fv_input_damaged(input, error, "its OME-XML gives some plane no page");
    }
    while (stack->first_page + 1 < stack->page_count &&
           rank_of(input, stack, stack->first_page) < 0)
        stack->first_page++;
    return true;
}

bool fv_tiff_find_stack(FvInput *input, FvTiffStack *stack, FvError *error)
{
    FvTiffAxes found = recall_axes(input);
    int series = input->options.series;
    if (series && found.series_count == 0)
        return fv_refuse_series(error);
    /* `axes` may join images of one page each, or name the one image of a data set that this file
     * has. It must not run stacks into each other. */
    bool has_stacks = found.series_count > 1 && found.series_count < found.stated &&
                      found.stated <= input->index.page_count;
    if (series ? found.stated || series > found.series_count : has_stacks)
        return refuse_description(input, &found, error);
    stack->first_page = found.first_page;
    FvIfd first = fv_tiff_directory_of(input->file, found.first_page);
    Lengths all = lengths_of(&found, first);
    FvAxes chosen = choose_axes(input, &found, &all), axes = with_samples(chosen, &all);
    if (!fv_is_stack(axes))
        return !found.stated || found.count == 0 || refuse_description(input, &found, error);
    if (number_of(first, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return fv_fail(error, FV_UNUSABLE,
                       "The TIFF file has several planes in each page. Save it with a page for "
                       "each: in tifffile, without volumetric=True.");
    if (found.count == 0 && all.y == 0 && strncmp(axes.letters, "yx", 2) == 0 &&
        fits(axes, &all, &found))
        return true;
    if (!fits(axes, &all, &found))
        return refuse_axes(input, chosen, &all, error);

    *stack = (FvTiffStack){found, {.axes = axes}, axes, .page_count = input->index.page_count};
    memcpy(stack->shape.lengths, all.lengths, all.count * sizeof *all.lengths);
    if (all.samples >= 0) { /* a page is decoded with its samples last */
        char letter = axes.letters[all.samples];
        stack->layout = fv_with_axis(fv_without_axis(axes, letter), letter);
    }
    return find_first_page(input, stack, error);
}

/* ---- Numbers that lie end to end ---- */

/* Where a page's `size` bytes begin, if they lie in the file without compression or gaps. */
static uint64_t start_of(FvIfd page, size_t size)
{
    FvIfdEntry offsets = fv_ifd_find(page, TIFFTAG_STRIPOFFSETS);
    FvIfdEntry sizes = fv_ifd_find(page, TIFFTAG_STRIPBYTECOUNTS);
    double start = fv_ifd_number(offsets, 0, 0), end = start;
    for (uint64_t i = 0; i < offsets.count && fv_ifd_number(offsets, i, -1) == end; i++)
        end += fv_ifd_number(sizes, i, 0);
    bool is_plain = number_of(page, TIFFTAG_COMPRESSION, COMPRESSION_NONE) == COMPRESSION_NONE &&
                    number_of(page, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
    return is_plain && end - start >= (double)size && start < (double)page.file.size
               ? (uint64_t)start
               : 0;
}

static bool are_alike(FvIfd a, FvIfd b)
{
    static const int tags[] = {TIFFTAG_IMAGEWIDTH,      TIFFTAG_IMAGELENGTH,  TIFFTAG_BITSPERSAMPLE,
                               TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_SAMPLEFORMAT, TIFFTAG_PHOTOMETRIC,
                               TIFFTAG_PLANARCONFIG};
    for (int i = 0; i < FV_COUNT(tags); i++)
        if (number_of(a, tags[i], 1) != number_of(b, tags[i], 1))
            return false;
    return true;
}

/* Whether this time point's directories follow each other from the first, and are alike. */
static bool has_pages_in_a_row(const FvInput *input, const FvTiffStack *stack, FvIfd first)
{
    int count = (int)(stack->found.plane_count / input->header.page_count);
    FvPageIndex index = input->index;
    FvIfd ifd = first;
    for (int i = 0; i < count; i++, ifd = fv_ifd_next(ifd)) {
        int page = stack->first_page + i;
        if (page >= stack->page_count || rank_of(input, stack, page) != i)
            return false;
        fv_tiff_find_page(input->file, page, &index);
        if (index.offset != ifd.at || !are_alike(first, ifd))
            return false;
    }
    return true;
}

/* Of `count` such pages. */
static uint64_t find_numbers(FvIfd first, size_t count, size_t page_bytes)
{
    uint64_t start = start_of(first, page_bytes);
    FvIfd ifd = first;
    for (size_t i = 1; start && i < count; i++) {
        ifd = fv_ifd_next(ifd);
        if (start_of(ifd, page_bytes) != start + i * page_bytes)
            return 0;
    }
    return start;
}

bool fv_tiff_describe_stack(FvInput *input, FvTiffStack *stack, FvIfd first, bool is_raw,
                            FvError *error)
{
    FvNumberFormat format = stack->format;
    FvImage page = stack->page = input->stored;
    if (fv_axis_count(stack->layout) == stack->found.count + 2 && page.channels > 1)
        return fv_input_damaged(input, error, "its pages are not alike");
    /* Other colors than gray and RGB are decoded to RGB. */
    int last = fv_axis_index(stack->shape.axes, stack->layout.letters[stack->found.count + 2]);
    if (page.channels > 1)
        stack->shape.lengths[last] = page.channels;
    if (!fv_input_describe_stack(input, &stack->shape, stack->layout, page.type, error))
        return false;
    size_t page_samples = fv_sample_count(page), samples = fv_sample_count(input->stored);
    if (samples != page_samples * (size_t)(stack->found.plane_count / input->header.page_count))
        return fv_input_damaged(input, error, "its pages are not alike");
    input->stored.kind = page.kind;
    if (page.channels > 1 && last > stack->found.count)
        input->stored.alpha = page.alpha;
    input->metadata.stack.is_ome = stack->found.describer == FV_BY_OME;
    input->metadata.stack.interval = stack->found.interval;

    if (is_raw && is_folded(stack)) {
        stack->numbers_at = find_numbers(first, 1, page_samples * format.bytes);
    } else if (is_raw && has_pages_in_a_row(input, stack, first)) {
        stack->numbers_at =
            find_numbers(first, samples / page_samples, page_samples * format.bytes);
        input->coded_at = first.at;
    }
    size_t bytes = samples * format.bytes * (is_folded(stack) ? input->header.page_count : 1);
    if (is_folded(stack) && !stack->numbers_at)
        return fv_input_damaged(input, error, "it has one page for a stack that is not plain");
    if (stack->numbers_at && fv_bytes_from(input->file, stack->numbers_at).size < bytes)
        return fv_input_truncated(input, error);
    bool is_in_place = fv_numbers_are_native(format, page.type) &&
                       (!is_folded(stack) || input->header.page_count == 1);
    input->samples_at = is_in_place ? stack->numbers_at : 0;
    return true;
}

/* ---- Decoding ---- */

/* Each page is an input of its own, which decodes into its place. */
static bool decode_page(FvInput *input, const FvTiffStack *stack, int page, FvPageCursor *cursor,
                        void *pixels, const FvCancelToken *cancel, FvError *error)
{
    FvReadOptions options = {.max_pixels = input->options.max_pixels,
                             .page = page,
                             .all_pages = true,
                             .cursor = cursor,
                             .is_plane = true,
                             .is_channel = input->stored.channels > 1};
    FvInput *plane = fv_input_open(input->device, input->file, &options, error);
    if (!plane)
        return false;
    FvImage own = plane->stored, first = stack->page;
    if (own.width != first.width || own.height != first.height || own.channels != first.channels ||
        own.type != first.type || plane->full_scale != input->full_scale) {
        fv_fail_parameter(error, FV_UNUSABLE, "page",
                          "Page %d of the TIFF file differs in size or type from page %d, so they "
                          "make no stack. Take each in turn with page=all.",
                          page, stack->first_page);
    } else {
        plane->pixels = pixels;
        if (fv_input_decode(plane, cancel, error) && plane->stored.data != pixels)
            memcpy(pixels, plane->stored.data, fv_image_bytes(own));
        plane->pixels = NULL;
        fv_rounding_merge(&input->rounding, &plane->rounding);
    }
    fv_input_close(plane);
    return !fv_failed(error);
}

bool fv_tiff_decode_stack(FvInput *input, const FvTiffStack *stack, const FvCancelToken *cancel,
                          FvError *error)
{
    FvNumberFormat format = stack->format;
    const uint8_t *numbers = input->file.data + stack->numbers_at;
    if (stack->numbers_at)
        return is_folded(stack) ? fv_input_take_time_point(input, numbers, format, error)
                                : fv_input_take_numbers(input, numbers, format, error);
    uint8_t *pixels = fv_input_pixels(input, error);
    FvPageCursor cursor = {.index = input->index};
    int64_t left = stack->found.plane_count / input->header.page_count;
    for (int page = stack->first_page; left > 0 && !fv_failed(error); page++) {
        int rank = rank_of(input, stack, page);
        if (rank < 0)
            continue;
        decode_page(input, stack, page, &cursor, pixels + rank * fv_image_bytes(stack->page),
                    cancel, error);
        left--;
    }
    return !fv_failed(error);
}

void fv_tiff_close_stack(FvTiffStack *stack)
{
    free(stack->position_of_page);
}
