/* What the `map` primitive runs: straight-line float code, once for each pixel of its output.
 * Operations do not write it themselves; core/map/program.h compiles it. */
#pragma once

#include "core/image.h"
#include "core/sample.h"

#include <math.h>

enum {
    FV_MAP_INPUTS = 8,
    FV_MAP_REGISTERS = 24,
    FV_MAP_CONSTANTS = 96,
    FV_MAP_INSTRUCTIONS = 320,
};

/* Each formula over the operands a, b and c, stated once for both back ends. */
#define FV_MAP_FORMULAS(X)                           \
    X(ADD, a + b)                                    \
    X(SUB, a - b)                                    \
    X(MUL, (a) * (b))                                \
    X(DIV, a / b)                                    \
    X(MUL_ADD, (a) * (b) + c)                        \
    X(MIN, a < b ? a : b)                            \
    X(MAX, a > b ? a : b)                            \
    X(GREATER, a > b ? 1.0f : 0.0f)                  \
    X(BIT_AND, (float)(fv_to_i32(a) & fv_to_i32(b))) \
    X(SELECT, a != 0 ? b : c)                        \
    X(ABS, fabsf(a))                                 \
    X(FLOOR, floorf(a))                              \
    X(SQRT, sqrtf(a))                                \
    X(LOG, logf(a))                                  \
    X(EXP, expf(a))                                  \
    X(POW, powf(a, b))                               \
    X(COS, cosf(a))                                  \
    X(HALF, fv_from_u16(fv_to_half(a)))

#define FV_MAP_OPCODE(name, formula) FV_OP_##name,
typedef enum {
    FV_OP_LOAD,  /* channel b of input a at (x + dx, y + dy), continued by the FvBorder c */
    FV_OP_STORE, /* operand a into channel b of the output; sets no register */
    FV_OP_FETCH, /* channel b of the table a, at the whole part of operand c, which lies within */
    FV_OP_X,     /* the pixel's column */
    FV_OP_Y,     /* the pixel's row */
    FV_MAP_FORMULAS(FV_MAP_OPCODE)
} FvOpcode;
#undef FV_MAP_OPCODE

/* An operand under FV_MAP_REGISTERS is a register, and the rest count through the constants. One
 * that a formula does not use is the first constant. `target` is never one of the operands. */
typedef struct {
    uint8_t opcode, target, a, b, c;
    int8_t dx, dy;
} FvInstruction;

/* Small enough to pass to a CUDA kernel by value. An input that is loaded has the output's width
 * and height. A table is one planar row of F32. */
typedef struct {
    int input_count, register_count, constant_count, length;
    FvImage inputs[FV_MAP_INPUTS];
    float constants[FV_MAP_CONSTANTS];
    FvInstruction code[FV_MAP_INSTRUCTIONS];
} FvMap;
