/* NumPy's arrays. Samples that need no conversion are used where they lie in the file, and Fortran
 * order is only a view. */
#include "codec/reader.h"
#include "codec/bytes.h"
#include "codec/npy/header.h"
#include "codec/stack.h"
#include "core/axes.h"

enum { VERSION_AT = 6, LENGTH_AT = 8 };

typedef struct {
    FvNumberFormat format;
    FvBytes numbers;
} Npy;

/* Finds the header's text, and the numbers after it. */
static bool split(FvInput *input, FvBytes *text, FvError *error)
{
    Npy *npy = input->state;
    FvBytes file = input->file;
    if (file.size < LENGTH_AT + 4)
        return fv_input_truncated(input, error);
    int version = file.data[VERSION_AT];
    if (version < 1 || version > 3)
        return fv_input_damaged(input, error, "it claims the unknown version %d", version);
    size_t length = version == 1 ? fv_le16(file.data + LENGTH_AT) : fv_le32(file.data + LENGTH_AT);
    FvBytes rest = fv_bytes_from(file, LENGTH_AT + (version == 1 ? 2 : 4));
    if (rest.size < length)
        return fv_input_truncated(input, error);
    *text = (FvBytes){rest.data, length};
    npy->numbers = fv_bytes_from(rest, length);
    return true;
}

/* None where the array is a plain image. */
static FvAxes axes_of(const FvInput *input, const FvNpyHeader *header)
{
    int count = header->axis_count;
    FvAxes axes = fv_input_given_axes(input, count);
    if (input->options.guesses_axes && count >= 3 &&
        (count > 3 || header->lengths[2] > FV_MAX_CHANNELS)) {
        int channel = 0;
        for (int i = 0; i < count; i++)
            channel = header->lengths[i] < header->lengths[channel] ? i : channel;
        const char *others = count == 3 ? "zyx" : "tzyx";
        for (int i = 0; i < count; i++)
            axes.letters[i] = count == 5 && i == channel ? 'c' : *others++;
    }
    return strcmp(axes.letters, count == 3 ? "yxc" : "yx") == 0 && count > 1 && count <= 3
               ? (FvAxes){""}
               : axes;
}

static bool describe_stack(FvInput *input, const FvNpyHeader *header, FvAxes axes, FvError *error)
{
    FvNumberFormat format = ((const Npy *)input->state)->format;
    int count = header->axis_count;
    if (fv_axis_count(axes) != count)
        return fv_refuse_axes(axes, header->lengths, count, error);
    FvStackShape shape = {.axes = axes};
    FvAxes layout = axes;
    for (int i = 0; i < count; i++) {
        shape.lengths[i] = header->lengths[i];
        layout.letters[i] = axes.letters[header->fortran_order ? count - 1 - i : i];
    }
    FvType type = fv_numbers_type(format, fv_stack_length(&shape, 'c') == 1);
    if (!fv_input_describe_stack(input, &shape, layout, type, error))
        return false;
    input->numbers = format;
    input->stored.kind = type == FV_C64 ? FV_SPECTRUM : type == FV_I32 ? FV_LABELS : FV_IMAGE_2D;
    return true;
}

static bool describe(FvInput *input, const FvNpyHeader *header, FvError *error)
{
    const Npy *npy = input->state;
    bool is_signal = header->axis_count == 1;
    int64_t width = header->lengths[is_signal ? 0 : 1];
    int64_t height = is_signal ? 1 : header->lengths[0];
    int64_t channels = header->axis_count == 3 ? header->lengths[2] : 1;
    FvType type = fv_numbers_type(npy->format, channels == 1 && !is_signal);
    if (!fv_input_describe(input, width, height, channels, type, error))
        return false;

    FvImage *stored = &input->stored;
    input->numbers = npy->format;
    /* NPY cannot declare alpha. Four channels of bytes are RGBA, and the rest is data. */
    if (npy->format.kind != FV_UNSIGNED || type != FV_U8 || channels != 4)
        stored->alpha = FV_NO_ALPHA;
    if (type == FV_C64)
        stored->kind = is_signal ? FV_SIGNAL_SPECTRUM : FV_SPECTRUM;
    else
        stored->kind = is_signal ? FV_SIGNAL : type == FV_I32 ? FV_LABELS : FV_IMAGE_2D;
    if (header->fortran_order)
        *stored = fv_transposed(fv_planar(fv_transposed(*stored), NULL));
    return true;
}

static bool open_npy(FvInput *input, FvError *error)
{
    Npy *npy = input->state;
    FvBytes text = {0};
    FvNpyHeader header;
    if (!split(input, &text, error))
        return false;
    if (!fv_npy_parse_header(text, &header))
        return fv_input_damaged(input, error, "its header is not as NumPy writes it");
    if (!fv_npy_parse_dtype(header.dtype, &npy->format))
        return fv_fail(error, FV_UNUSABLE,
                       "The array's dtype (%s) is not a plain number of up to 64 bits. Convert it, "
                       "as with astype('float32').",
                       header.dtype[0] ? header.dtype : "structured");
    FvAxes axes = header.axis_count <= FV_NPY_MAX_AXES ? axes_of(input, &header) : (FvAxes){""};
    if (!fv_is_stack(axes) && (header.axis_count < 1 || header.axis_count > 3))
        return fv_fail(
            error, FV_UNUSABLE,
            "The array has %d axes. Give it the shape (H, W), (H, W, C) or (N,), or name "
            "up to five in the query, as in axes=zcyx.",
            header.axis_count);
    if (!(fv_is_stack(axes) ? describe_stack(input, &header, axes, error)
                            : describe(input, &header, error)))
        return false;
    size_t times = (size_t)FV_MAX(input->header.page_count, 1);
    if (npy->numbers.size < times * fv_sample_count(input->stored) * (size_t)npy->format.bytes)
        return fv_input_truncated(input, error);
    return true;
}

static bool decode_npy(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    const Npy *npy = input->state;
    if (fv_is_stack(input->metadata.stack.axes))
        return fv_input_take_time_point(input, npy->numbers.data, npy->format, error);
    return fv_input_take_numbers(input, npy->numbers.data, npy->format, error);
}

const FvReader fv_npy_reader = {.state_size = sizeof(Npy), .open = open_npy, .decode = decode_npy};
