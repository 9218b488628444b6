#include "core/map/program.h"

#include "core/arena.h"
#include "core/map/expression.h"

#include <string.h>

FvProgram *fv_program(FvExec *x)
{
    static _Thread_local FvProgram spare;
    FvProgram *p = fv_host_scratch(x, sizeof *p);
    if (!p)
        p = &spare;
    p->x = x;
    p->image_count = 0;
    p->node_count = p->constant_count = 1;
    p->nodes[0] = (FvNode){.opcode = FV_NODE_CONSTANT};
    return p;
}

FvExec *fv_program_exec(FvProgram *p)
{
    return p->x;
}

bool fv_program_is_long(const FvProgram *p)
{
    return p->node_count > FV_MAP_INSTRUCTIONS / 3 || p->constant_count > FV_MAP_CONSTANTS / 2 ||
           p->image_count > FV_MAP_INPUTS / 2;
}

bool fv_program_overflows(FvProgram *p)
{
    return fv_fail(p->x->error, FV_INTERNAL, "The step's arithmetic is too long for one pass.");
}

static FvValue intern(FvProgram *p, FvNode node)
{
    for (int i = 0; i < p->node_count; i++)
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
        if (memcmp(&p->nodes[i], &node, sizeof node) == 0)
            return (FvValue){i};
    if (p->node_count == FV_PROGRAM_NODES) {
        fv_program_overflows(p);
        return (FvValue){0};
    }
    p->constant_count += node.opcode == FV_NODE_CONSTANT;
    p->nodes[p->node_count] = node;
    return (FvValue){p->node_count++};
}

static bool same_view(FvImage a, FvImage b)
{
    return a.data == b.data && a.type == b.type && a.width == b.width && a.height == b.height &&
           a.x_stride == b.x_stride && a.y_stride == b.y_stride && a.c_stride == b.c_stride &&
           a.depth == b.depth && a.z_stride == b.z_stride;
}

static uint8_t intern_image(FvProgram *p, FvImage image)
{
    int index = 0;
    while (index < p->image_count && !same_view(p->images[index], image))
        index++;
    if (index == FV_PROGRAM_IMAGES)
        return fv_program_overflows(p);
    if (index == p->image_count)
        p->images[p->image_count++] = image;
    p->images[index].channels = FV_MAX(p->images[index].channels, image.channels);
    return (uint8_t)index;
}

FvValue fv_neighbor(FvProgram *p, FvImage image, int channel, int dx, int dy, FvBorder border)
{
    return intern(p, (FvNode){.opcode = FV_OP_LOAD,
                              .image = intern_image(p, image),
                              .channel = (uint8_t)(image.channels == 1 ? 0 : channel),
                              .border = (uint8_t)(dx || dy ? border : FV_BORDER_REFLECT),
                              .dx = (int8_t)dx,
                              .dy = (int8_t)dy});
}

FvValue fv_sample(FvProgram *p, FvImage image, int channel)
{
    return fv_neighbor(p, image, channel, 0, 0, FV_BORDER_REFLECT);
}

FvPixel fv_load(FvProgram *p, FvImage image)
{
    FvPixel pixel = {.shape = image};
    for (int c = 0; c < FV_MIN(image.channels, FV_MAX_CHANNELS); c++)
        pixel.at[c] = fv_sample(p, image, c);
    return pixel;
}

FvValue fv_fetch(FvProgram *p, FvImage table, int channel, FvValue index)
{
    index = fv_min(p, fv_max(p, index, fv_const(p, 0)), fv_const(p, table.width - 1));
    return intern(p, (FvNode){.opcode = FV_OP_FETCH,
                              .image = intern_image(p, table),
                              .channel = (uint8_t)channel,
                              .operands = {(uint16_t)index.node}});
}

FvValue fv_const(FvProgram *p, double value)
{
    return intern(p, (FvNode){.opcode = FV_NODE_CONSTANT, .constant = (float)value});
}

static const FvValue none;

static FvValue apply(FvProgram *p, FvOpcode opcode, FvValue a, FvValue b, FvValue c)
{
    return intern(p, (FvNode){.opcode = (uint8_t)opcode,
                              .operands = {(uint16_t)a.node, (uint16_t)b.node, (uint16_t)c.node}});
}

static bool equals(const FvProgram *p, FvValue value, float constant)
{
    const FvNode *node = &p->nodes[value.node];
    return node->opcode == FV_NODE_CONSTANT && node->constant == constant;
}

FvValue fv_add(FvProgram *p, FvValue a, FvValue b)
{
    return equals(p, a, 0) ? b : equals(p, b, 0) ? a : apply(p, FV_OP_ADD, a, b, none);
}

FvValue fv_mul(FvProgram *p, FvValue a, FvValue b)
{
    return equals(p, a, 1) ? b : equals(p, b, 1) ? a : apply(p, FV_OP_MUL, a, b, none);
}

FvValue fv_mul_add(FvProgram *p, FvValue a, FvValue b, FvValue addend)
{
    return equals(p, addend, 0) ? fv_mul(p, a, b) : apply(p, FV_OP_MUL_ADD, a, b, addend);
}

FvValue fv_scale(FvProgram *p, FvValue a, double factor)
{
    return fv_mul(p, a, fv_const(p, factor));
}

FvValue fv_select(FvProgram *p, FvValue condition, FvValue if_nonzero, FvValue if_zero)
{
    return apply(p, FV_OP_SELECT, condition, if_nonzero, if_zero);
}

#define NULLARY(function, opcode)                  \
    FvValue function(FvProgram *p)                 \
    {                                              \
        return apply(p, opcode, none, none, none); \
    }
#define UNARY(function, opcode)                 \
    FvValue function(FvProgram *p, FvValue a)   \
    {                                           \
        return apply(p, opcode, a, none, none); \
    }
#define BINARY(function, opcode)                         \
    FvValue function(FvProgram *p, FvValue a, FvValue b) \
    {                                                    \
        return apply(p, opcode, a, b, none);             \
    }

NULLARY(fv_column, FV_OP_X)
NULLARY(fv_row, FV_OP_Y)
UNARY(fv_abs, FV_OP_ABS)
UNARY(fv_floor, FV_OP_FLOOR)
UNARY(fv_sqrt, FV_OP_SQRT)
UNARY(fv_log, FV_OP_LOG)
UNARY(fv_exp, FV_OP_EXP)
UNARY(fv_cos, FV_OP_COS)
UNARY(fv_half, FV_OP_HALF)
BINARY(fv_sub, FV_OP_SUB)
BINARY(fv_div, FV_OP_DIV)
BINARY(fv_min, FV_OP_MIN)
BINARY(fv_max, FV_OP_MAX)
BINARY(fv_greater, FV_OP_GREATER)
BINARY(fv_bit_and, FV_OP_BIT_AND)
BINARY(fv_pow, FV_OP_POW)
