/* Stacks: files whose axes have names. A reader gives one time point of a stack, as a volume with
 * its channels, so that a stack's pages are its time points. Only codec/ includes this. */
#pragma once

#include "codec/reader.h"
#include "core/axes.h"

typedef struct {
    FvAxes axes;
    int64_t lengths[FV_MAX_AXES];
} FvStackShape;

/* 1 for an axis that it lacks. */
int64_t fv_stack_length(const FvStackShape *shape, char axis);

/* False where the request takes the file page by page. */
bool fv_input_may_be_stack(const FvInput *input);

/* The request's axes for a file that has `count`. They may be none, or of another count. */
FvAxes fv_input_given_axes(const FvInput *input, int count);

/* Says that the axes do not fit a file of these lengths. Returns false. */
bool fv_refuse_axes(FvAxes axes, const int64_t *lengths, int count, FvError *error);
bool fv_refuse_series(FvError *error);

/* fv_input_describe for a stack, whose decoded numbers have its axes in the order of `layout`. */
bool fv_input_describe_stack(FvInput *input, const FvStackShape *shape, FvAxes layout, FvType type,
                             FvError *error);

/* The time point to read. */
static inline int fv_input_time(const FvInput *input)
{
    return FV_MAX(input->options.page, 0);
}

/* A time point among all of them is `count` runs of `length` samples, with the others' between. */
typedef struct {
    size_t count, length;
} FvRuns;

FvRuns fv_runs_of_time_point(FvImage shape, FvAxes layout);

/* fv_input_take_numbers, from those of all time points. */
bool fv_input_take_time_point(FvInput *input, const uint8_t *numbers, FvNumberFormat format,
                              FvError *error);
