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

static bool are_alike(const FvTensor *tensor, int first, int second)
{
    const FvTensorItem *a = &tensor->items[first], *b = &tensor->items[second];
    return a->size > 0 && memcmp(a->header, b->header, sizeof a->header) == 0;
}

int fv_tensor_usual_item(const FvTensor *tensor)
{
    int usual = 0;
    for (int i = 0, most = 0; i < tensor->count - most; i++) {
        int alike = 0;
        for (int j = i; j < tensor->count; j++)
            alike += are_alike(tensor, i, j);
        if (alike > most) {
            most = alike;
            usual = i;
        }
    }
    return usual;
}

bool fv_tensor_check(const FvTensor *tensor, int item, int usual, FvError *error)
{
    if (tensor->items[item].size == 0 || are_alike(tensor, item, usual))
        return true;
    Shape own = shape_of(tensor->items[item].header);
    Shape others = shape_of(tensor->items[usual].header);
    return fv_fail(
        error, FV_UNUSABLE,
        "Its result is (%s) of %s, and others' is (%s) of %s, so they make no one array. "
        "resize:width=224,height=224,fit=cover gives all one size, flatten removes alpha, "
        "and standardize with three means makes gray RGB.",
        own.lengths, own.dtype, others.lengths, others.dtype);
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
    const FvTensorItem *item = &tensor->items[tensor->count + index];
    if (item->size > 0)
        memcpy(tensor->file.data + item->offset, addition->arrays[index].data + FV_NPY_HEADER_BYTES,
               item->size);
}

bool fv_tensor_add(FvTensor *tensor, const FvBytes *arrays, int count, FvError *error)
{
    size_t end = FV_MAX(tensor->file.size, FV_NPY_HEADER_BYTES);
    for (int i = 0; i < count; i++) {
        if (arrays[i].size == 0)
            continue;
        FvTensorItem *item = &tensor->items[tensor->count + i];
        *item = (FvTensorItem){.offset = end, .size = arrays[i].size - FV_NPY_HEADER_BYTES};
        memcpy(item->header, arrays[i].data, sizeof item->header);
        end += item->size;
    }
    if (!fv_buffer_reserve(&tensor->file, end, error))
        return false;
    fv_parallel_for(count, copy_array, &(Addition){tensor, arrays});
    tensor->file.size = end;
    tensor->count += count;
    return true;
}

void fv_tensor_finish(FvTensor *tensor, int usual)
{
    FvBuffer *file = &tensor->file;
    int count = 0;
    file->size = FV_NPY_HEADER_BYTES;
    for (int i = 0; i < tensor->count; i++) {
        const FvTensorItem *item = &tensor->items[i];
        if (!are_alike(tensor, i, usual))
            continue;
        if (item->offset != file->size)
            memmove(file->data + file->size, file->data + item->offset, item->size);
        file->size += item->size;
        count++;
    }
    Shape shape = shape_of(tensor->items[usual].header);
    char lengths[sizeof shape.lengths + 16];
    snprintf(lengths, sizeof lengths, "%d, %s", count, shape.lengths);
    fv_npy_write_header(file->data, shape.dtype, lengths);
}
