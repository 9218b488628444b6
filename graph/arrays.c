#include "graph/arrays.h"

#include "backend/primitives.h"

void *fv_new_array(FvExec *x, size_t count, size_t size)
{
    enum { ROW = 64 };
    return fv_workspace(x,
                        fv_shape(ROW, (int)(count * size / sizeof(int32_t) / ROW + 1), 1, FV_I32))
        .data;
}

void fv_release_array(FvExec *x, const void *array)
{
    fv_release(x, fv_array_row(array, 1, FV_I32), (FvImage){0});
}

FvImage fv_array_row(const void *array, uint32_t count, FvType type)
{
    return fv_planar(fv_shape((int)count, 1, 1, type), (void *)array);
}

int fv_bits_for(uint64_t count)
{
    return count > 2 ? 64 - __builtin_clzll(count - 1) : 1;
}

void fv_array_op(FvExec *x, FvArrayOp op, const FvGraphArrays *arrays, uint32_t count)
{
    if (count && fv_enqueue(x, count * FV_GRAPH_STEP, 0))
        x->device->backend->graph->array_op(x->stream, op, arrays, count, NULL);
}

FvTotals fv_array_total(FvExec *x, FvArrayOp op, const FvGraphArrays *arrays, uint32_t count)
{
    FvTotals totals = fv_no_totals();
    if (count && fv_enqueue(x, count * FV_GRAPH_STEP, sizeof totals))
        x->device->backend->graph->array_op(x->stream, op, arrays, count, &totals);
    return totals;
}

uint32_t fv_count_marks(FvExec *x, uint32_t *positions, uint32_t count, uint32_t bound)
{
    if (!count)
        return 0;
    FvImage marks = fv_array_row(positions + 1, count, FV_I32);
    fv_prefix_sum(x, marks, marks);
    uint32_t marked = 0;
    fv_download(x, &marked, fv_array_row(positions + count, 1, FV_I32));
    return fv_wait(x) && fv_is_live(x) ? marked : bound;
}

void fv_sort_keys(FvExec *x, FvGraphArrays *arrays, int shift, int bits)
{
    const FvGraphStages *stages = x->device->backend->graph;
    uint32_t count = arrays->key_count;
    FvSorting s = {
        .keys = arrays->keys,
        .spare_keys = FV_NEW_ARRAY(x, uint64_t, count),
        .payloads = arrays->payloads,
        .spare_payloads = arrays->payloads ? FV_NEW_ARRAY(x, uint32_t, count) : NULL,
        .count = count,
    };
    for (int passes = FV_DIV_UP(bits, stages->digit_bits); passes > 0 && count; passes--) {
        int digit = FV_DIV_UP(bits, passes);
        if (fv_enqueue(x, count * FV_GRAPH_STEP, count + 4 * FV_MIB))
            stages->sort_digit(x->stream, &s, shift, digit);
        s = (FvSorting){s.spare_keys, s.keys, s.spare_payloads, s.payloads, count};
        shift += digit;
        bits -= digit;
    }
    arrays->keys = s.keys;
    arrays->payloads = s.payloads;
    fv_release_array(x, s.spare_keys);
    fv_release_array(x, s.spare_payloads);
}
