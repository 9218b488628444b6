#include "server/reply/tensor.h"

#include "core/parallel.h"
#include "server/common/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    char dtype[24];   /* "f4" */
    char lengths[80]; /* "3, 224, 224" */
} Shape;

static Shape shape_of(const uint8_t *file)
{
    const uint8_t *text = memchr(file, '{', FV_NPY_HEADER_BYTES);
    FvNpyHeader header;
    fv_npy_parse_header((FvBytes){text, (size_t)(file + FV_NPY_HEADER_BYTES - text)}, &header);
    Shape shape = {0};
    fv_append(shape.dtype, sizeof shape.dtype, "%s", header.dtype + 1);
    for (int i = 0; i < header.axis_count; i++)
        fv_append(shape.lengths, sizeof shape.lengths, "%s%" PRId64, i ? ", " : "",
                  header.lengths[i]);
    return shape;
}

static bool has_header(FvBytes array, const uint8_t *header)
{
    return array.size > 0 && memcmp(array.data, header, FV_NPY_HEADER_BYTES) == 0;
}

void fv_tensor_choose_shape(FvTensor *tensor, const FvBytes *arrays, int count)
{
    for (int i = 0, most = 0; i < count - most; i++) {
        int alike = 0;
        for (int j = i; arrays[i].size > 0 && j < count; j++)
            alike += has_header(arrays[j], arrays[i].data);
        if (alike > most) {
            most = alike;
            memcpy(tensor->item_header, arrays[i].data, FV_NPY_HEADER_BYTES);
            tensor->item_bytes = arrays[i].size - FV_NPY_HEADER_BYTES;
        }
    }
}

bool fv_tensor_check(const FvTensor *tensor, FvBytes array, FvError *error)
{
    if (has_header(array, tensor->item_header))
        return true;
    Shape own = shape_of(array.data), usual = shape_of(tensor->item_header);
    return fv_fail(
        error, FV_UNUSABLE,
        "Its result is (%s) of %s, and others' is (%s) of %s, so they make no one array. "
        "resize:width=224,height=224,fit=cover gives all one size, flatten removes alpha, "
        "and standardize with three means makes gray RGB.",
        own.lengths, own.dtype, usual.lengths, usual.dtype);
}

typedef struct {
    const FvTensor *tensor;
    const FvBytes *arrays;
} Addition;

static void copy_array(void *context, int index, int worker)
{
    (void)worker;
    const Addition *addition = context;
    const FvTensor *tensor = addition->tensor;
    size_t position = (size_t)tensor->count;
    for (int i = 0; i < index; i++)
        position += addition->arrays[i].size > 0;
    if (addition->arrays[index].size > 0)
        memcpy(tensor->file.data + FV_NPY_HEADER_BYTES + position * tensor->item_bytes,
               addition->arrays[index].data + FV_NPY_HEADER_BYTES, tensor->item_bytes);
}

void fv_tensor_add(FvTensor *tensor, const FvBytes *arrays, int count)
{
    fv_parallel_for(count, copy_array, &(Addition){tensor, arrays});
    for (int i = 0; i < count; i++)
        tensor->count += arrays[i].size > 0;
}

void fv_tensor_finish(FvTensor *tensor)
{
    Shape item = shape_of(tensor->item_header);
    char lengths[sizeof item.lengths + 16];
    snprintf(lengths, sizeof lengths, "%d, %s", tensor->count, item.lengths);
    fv_npy_write_header(tensor->file.data, item.dtype, lengths);
    tensor->file.size = FV_NPY_HEADER_BYTES + (size_t)tensor->count * tensor->item_bytes;
}
