/* A batch's arrays, each an NPY file as our writer makes it, stacked along a new first axis. */
#pragma once

#include "codec/buffer.h"
#include "codec/npy/header.h"

/* With only the pool of `file` set, it is empty. */
typedef struct {
    FvBuffer file;
    uint8_t item_header[FV_NPY_HEADER_BYTES];
    size_t item_bytes; /* 0 until it has a shape */
    int count;
} FvTensor;

/* Takes the shape and type that most of these have. Empty ones do not count. */
void fv_tensor_choose_shape(FvTensor *tensor, const FvBytes *arrays, int count);
/* Refuses an array of another shape or type. */
bool fv_tensor_check(const FvTensor *tensor, FvBytes array, FvError *error);
/* Adds those that are not empty. `file` must have the room. */
void fv_tensor_add(FvTensor *tensor, const FvBytes *arrays, int count);
void fv_tensor_finish(FvTensor *tensor);
