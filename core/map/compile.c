/* From a program's expressions to an FvMap. Each stored value is computed depth first, which keeps
 * few values alive at once, and a register is free again after its value's last use. */
#include "core/map/expression.h"

#include <string.h>

enum { UNPLACED = 0xff };

typedef struct {
    FvProgram *p;
    FvMap *map;
    FvImage dst;
    uint32_t busy_registers;
    uint16_t uses_left[FV_PROGRAM_NODES];
    uint8_t operand_of[FV_PROGRAM_NODES];
    uint8_t input_of[FV_PROGRAM_IMAGES];
} Compiler;

/* Operands come before their users, so one pass from the end finds all that is needed. */
static void count_uses(Compiler *c, const FvValue *values, int count)
{
    for (int i = 0; i < count; i++)
        c->uses_left[values[i].node]++;
    for (int node = c->p->node_count - 1; node > 0; node--)
        for (int k = 0; k < 3 && c->uses_left[node]; k++)
            c->uses_left[c->p->nodes[node].operands[k]]++;
}

static uint8_t take_register(Compiler *c)
{
    int first_free = __builtin_ctz(~c->busy_registers);
    if (first_free >= FV_MAP_REGISTERS)
        return fv_program_overflows(c->p);
    c->busy_registers |= 1U << first_free;
    c->map->register_count = FV_MAX(c->map->register_count, first_free + 1);
    return (uint8_t)first_free;
}

static uint8_t use(Compiler *c, int node)
{
    uint8_t operand = c->operand_of[node];
    if (operand < FV_MAP_REGISTERS && --c->uses_left[node] == 0)
        c->busy_registers &= ~(1U << operand);
    return operand;
}

static uint8_t add_constant(Compiler *c, float value)
{
    if (c->map->constant_count == FV_MAP_CONSTANTS)
        return fv_program_overflows(c->p);
    c->map->constants[c->map->constant_count] = value;
    return (uint8_t)(FV_MAP_REGISTERS + c->map->constant_count++);
}

static uint8_t add_input(Compiler *c, int image, bool is_table)
{
    if (c->input_of[image] != UNPLACED)
        return c->input_of[image];
    if (c->map->input_count == FV_MAP_INPUTS)
        return fv_program_overflows(c->p);

    FvImage input = c->p->images[image];
    if (!is_table)
        input = fv_broadcast(input, fv_channels(c->dst, 0, input.channels));
    bool fits = is_table ? input.type == FV_F32 && input.x_stride == 1
                         : input.width == c->dst.width && input.height == c->dst.height &&
                               input.depth == c->dst.depth;
    if (!fits || input.type == FV_C64)
        fv_fail(c->p->x->error, FV_INTERNAL, "The step's images do not fit together.");
    c->map->inputs[c->map->input_count] = input;
    return c->input_of[image] = (uint8_t)c->map->input_count++;
}

static void emit(Compiler *c, FvInstruction instruction)
{
    if (c->map->length == FV_MAP_INSTRUCTIONS)
        fv_program_overflows(c->p);
    else
        c->map->code[c->map->length++] = instruction;
}

/* Recurses no deeper than there are nodes. */
static void emit_node(Compiler *c, int index) // NOLINT(misc-no-recursion)
{
    const FvNode *node = &c->p->nodes[index];
    if (c->operand_of[index] != UNPLACED)
        return;
    if (node->opcode == FV_NODE_CONSTANT) {
        c->operand_of[index] = add_constant(c, node->constant);
        return;
    }

    /* The addend first: in a long sum it is all the earlier terms. */
    bool is_sum = node->opcode == FV_OP_MUL_ADD;
    for (int k = 0; k < 3; k++)
        emit_node(c, node->operands[is_sum ? 2 - k : k]);

    FvInstruction instruction = {node->opcode, take_register(c), .dx = node->dx, .dy = node->dy};
    bool is_fetch = node->opcode == FV_OP_FETCH;
    if (node->opcode == FV_OP_LOAD || is_fetch) {
        instruction.a = add_input(c, node->image, is_fetch);
        instruction.b = node->channel;
        instruction.c = is_fetch ? use(c, node->operands[0]) : node->border;
    } else {
        instruction.a = use(c, node->operands[0]);
        instruction.b = use(c, node->operands[1]);
        instruction.c = use(c, node->operands[2]);
    }
    c->operand_of[index] = instruction.target;
    emit(c, instruction);
}

bool fv_program_compile(FvProgram *p, FvImage dst, const FvValue *values, FvMap *map)
{
    Compiler c = {.p = p, .map = map, .dst = dst};
    memset(c.operand_of, UNPLACED, sizeof c.operand_of);
    memset(c.input_of, UNPLACED, sizeof c.input_of);
    memset(map, 0, sizeof *map);
    if (dst.channels > FV_MAX_CHANNELS)
        return fv_program_overflows(p);

    count_uses(&c, values, dst.channels);
    emit_node(&c, 0);
    for (int channel = 0; channel < dst.channels; channel++) {
        emit_node(&c, values[channel].node);
        emit(&c, (FvInstruction){.opcode = FV_OP_STORE,
                                 .a = use(&c, values[channel].node),
                                 .b = (uint8_t)channel,
                                 .c = FV_MAP_REGISTERS});
    }
    return !fv_failed(p->x->error);
}
