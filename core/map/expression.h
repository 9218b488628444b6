/* The inside of an FvProgram, shared by its builder and its compiler. */
#pragma once

#include "core/map/program.h"

enum {
    FV_PROGRAM_NODES = 768,
    FV_PROGRAM_IMAGES = 32,
    FV_NODE_CONSTANT = 255, /* an opcode that only nodes have */
};

/* Has no padding, so that equal nodes have equal bytes. Node 0 is the constant 0. */
typedef struct {
    float constant;
    uint16_t operands[3]; /* earlier nodes, or 0 where unused */
    uint8_t opcode, image, channel, border;
    int8_t dx, dy;
} FvNode;

struct FvProgram {
    FvExec *x;
    int node_count, image_count, constant_count;
    FvImage images[FV_PROGRAM_IMAGES];
    FvNode nodes[FV_PROGRAM_NODES];
};

/* Fails the job; returns false. */
bool fv_program_overflows(FvProgram *p);
