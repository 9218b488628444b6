/* A batch's arrays, each an NPY file as our writer makes it, stacked along a new first axis. */
#pragma once

#include "codec/buffer.h"
#include "codec/npy/header.h"
#include "server/request/batch_body.h"

typedef struct {
    uint8_t header[FV_NPY_HEADER_BYTES];
    size_t offset, size; /* of its samples in the file; 0 for an item that gave none */
} FvTensorItem;

/* With only the pool of `file` set, it is empty. It keeps arrays of any shape until all are in. */
typedef struct {
    FvBuffer file;
    FvTensorItem items[FV_MAX_ITEMS];
    int count;
} FvTensor;

/* Adds an item for each. One that failed has an empty array. */
bool fv_tensor_add(FvTensor *tensor, const FvBytes *arrays, int count, FvError *error);
/* The first item with the shape and type that most have. */
int fv_tensor_usual_item(const FvTensor *tensor);
/* Refuses an item whose array has another shape or type than the usual one's. */
bool fv_tensor_check(const FvTensor *tensor, int item, int usual, FvError *error);
/* Makes the file of the items that are like the usual one. */
void fv_tensor_finish(FvTensor *tensor, int usual);
