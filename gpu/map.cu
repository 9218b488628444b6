/* Interprets a map's code for four pixels a thread, with its registers in shared memory. All
 * threads take the same branches, so short programs are bound by memory, and long ones by the
 * shared-memory traffic of about one float4 for each operand. */
#include "gpu/patches.cuh"
#include "gpu/primitives.cuh"

struct alignas(16) Register {
    float at[SPOTS];
};

DEVICE Register fetch(const FvMap &map, const Register *registers, int operand)
{
    if (operand < FV_MAP_REGISTERS)
        return registers[operand * PATCH_THREADS];
    float constant = map.constants[operand - FV_MAP_REGISTERS];
    return {{constant, constant, constant, constant}};
}

DEVICE Register compute(const FvMap &map, const Register *registers, FvInstruction instruction)
{
    Register result;
    /* Each case fetches all three, and the compiler drops those that its formula does not use. */
#define COMPUTE(name, formula)                                                         \
    case FV_OP_##name: {                                                               \
        Register first = fetch(map, registers, instruction.a);                         \
        Register second = fetch(map, registers, instruction.b);                        \
        Register third = fetch(map, registers, instruction.c);                         \
        _Pragma("unroll") for (int k = 0; k < SPOTS; k++)                              \
        {                                                                              \
            [[maybe_unused]] float a = first.at[k], b = second.at[k], c = third.at[k]; \
            result.at[k] = (formula);                                                  \
        }                                                                              \
        break;                                                                         \
    }
    switch (instruction.opcode) {
        FV_MAP_FORMULAS(COMPUTE)
    default:
        __builtin_unreachable();
    }
#undef COMPUTE
    return result;
}

DEVICE Register coordinates(int first, int step)
{
    Register result;
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        result.at[k] = (float)(first + k * step);
    return result;
}

static __global__ void __launch_bounds__(PATCH_THREADS, 12)
    run_map(const __grid_constant__ FvImage dst, const __grid_constant__ FvMap map, Patches patches)
{
    Spots spots = spots_in(patches, warp_in_grid());
    if (spots.count == 0)
        return;
    Register *registers = shared_memory<Register>() + threadIdx.x;
    for (int i = 0; i < map.length; i++) {
        FvInstruction instruction = map.code[i];
        Register result;
        if (instruction.opcode > FV_OP_Y) {
            result = compute(map, registers, instruction);
        } else if (instruction.opcode == FV_OP_LOAD) {
            load_spots(result.at, map.inputs[instruction.a], spots, instruction.b, instruction.dx,
                       instruction.dy, (FvBorder)instruction.c);
        } else if (instruction.opcode == FV_OP_STORE) {
            store_spots(dst, spots, instruction.b, fetch(map, registers, instruction.a).at);
            continue;
        } else {
            result = instruction.opcode == FV_OP_X ? coordinates(spots.x, spots.step_x)
                                                   : coordinates(spots.y, spots.step_y);
        }
        registers[instruction.target * PATCH_THREADS] = result;
    }
}

void gpu_map(FvStream *s, FvImage dst, const FvMap *map)
{
    Patches patches = patches_of(dst);
    Grid grid = grid_for(patches);
    grid.shared_bytes = (size_t)map->register_count * PATCH_THREADS * sizeof(Register);
    launch(s, run_map, grid, dst, *map, patches);
}
