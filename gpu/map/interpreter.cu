/* Interprets a map's code for four pixels a thread, with its registers in shared memory. All
 * threads take the same branches, and the host has worked out every address and type beforehand.
 * Short programs are bound by memory, and long ones by shared memory's rate. */
#include "gpu/kernels/patches.cuh"
#include "gpu/map/map.cuh"
#include "gpu/runtime/shareable.cuh"

enum { REGISTER_BYTES = PATCH_THREADS * SPOTS * sizeof(float), REAL_TYPES = FV_F64 + 1 };

/* Beyond FvOpcode's: a load and a store for each real type. */
#define COUNT_FORMULA(name, formula) +1 // NOLINT(bugprone-macro-parentheses)
enum {
    FIRST_LOAD = FV_OP_Y + 1 FV_MAP_FORMULAS(COUNT_FORMULA),
    FIRST_STORE = FIRST_LOAD + REAL_TYPES,
};
#undef COUNT_FORMULA

struct alignas(16) Values {
    float at[SPOTS];
};

struct Operand {
    int offset; /* of a register; negative for the constant */
    float constant;
};

/* One channel of an image. */
struct Plane {
    char *data;
    int x_stride, y_stride; /* in bytes */
};

struct Neighbor {
    int16_t dx, dy;
    FvBorder border;
};

struct alignas(16) Step {
    int action, target;
    union {
        Operand a;
        Neighbor neighbor;
    };
    union {
        struct {
            Operand b, c;
        } more;
        Plane plane;
    };
};

/* It comes in two sizes, since a launch takes longer the more it is passed. */
template <int CAPACITY> struct Code {
    Step steps[CAPACITY];
    int length, reach; /* no load goes further than `reach` from its pixel */
    Patches patches;
};

struct Thread {
    char *registers;
    Spots spots;
    bool is_inside; /* all its spots exist, and so does each neighbor of them */
};

DEVICE Values fetch(const Thread &thread, Operand operand)
{
    if (operand.offset >= 0)
        return *(const Values *)(thread.registers + operand.offset);
    return {{operand.constant, operand.constant, operand.constant, operand.constant}};
}

template <typename T> DEVICE T *sample_at(const Plane &plane, int x, int y)
{
    return (T *)(plane.data + (int64_t)x * plane.x_stride + (int64_t)y * plane.y_stride);
}

template <typename T> DEVICE Values load(const Thread &thread, const Step &step, const Patches &all)
{
    const Spots &spots = thread.spots;
    int x = spots.x + step.neighbor.dx, y = spots.y + step.neighbor.dy;
    T samples[SPOTS];
    if (thread.is_inside) {
        const char *first = sample_at<char>(step.plane, x, y);
        int stride = spots.step_x * step.plane.x_stride + spots.step_y * step.plane.y_stride;
#pragma unroll
        for (int k = 0; k < SPOTS; k++)
            samples[k] = *(const T *)(first + (int64_t)k * stride);
    } else {
#pragma unroll
        for (int k = 0; k < SPOTS; k++) {
            int column = border_index(x + k * spots.step_x, all.width, step.neighbor.border);
            int row = border_index(y + k * spots.step_y, all.height, step.neighbor.border);
            bool exists = k < spots.count && column >= 0 && row >= 0;
            samples[k] = exists ? *sample_at<const T>(step.plane, column, row) : T();
        }
    }
    Values values;
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        values.at[k] = to_float(samples[k]);
    return values;
}

template <typename T> DEVICE void save(const Thread &thread, const Step &step)
{
    const Spots &spots = thread.spots;
    Values values = fetch(thread, step.a);
    char *first = sample_at<char>(step.plane, spots.x, spots.y);
    int stride = spots.step_x * step.plane.x_stride + spots.step_y * step.plane.y_stride;
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        if (k < spots.count)
            store((T *)(first + (int64_t)k * stride), values.at[k]);
}

DEVICE Values entries(const Thread &thread, const Step &step)
{
    Values values = fetch(thread, step.a);
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        values.at[k] = ((const float *)step.plane.data)[(int)values.at[k]];
    return values;
}

/* The compiler drops the operands that a formula does not use. */
template <typename Formula>
DEVICE Values compute(const Thread &thread, const Step &step, Formula formula)
{
    Values a = fetch(thread, step.a), b = fetch(thread, step.more.b);
    Values c = fetch(thread, step.more.c), result;
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        result.at[k] = formula(a.at[k], b.at[k], c.at[k]);
    return result;
}

DEVICE Values coordinates(int first, int step)
{
    Values result;
#pragma unroll
    for (int k = 0; k < SPOTS; k++)
        result.at[k] = (float)(first + k * step);
    return result;
}

/* MUL_ADD is fused by name, since compiled maps must round alike. */
#define FORMULA_CASE(name, formula)                                                         \
    case FV_OP_##name:                                                                      \
        target = compute(                                                                   \
            thread, step, [](float a, [[maybe_unused]] float b, [[maybe_unused]] float c) { \
                return FV_OP_##name == FV_OP_MUL_ADD ? __fmaf_rn(a, b, c) : (formula);      \
            });                                                                             \
        return;

#define ACCESS_CASES(type, T)                    \
    case FIRST_LOAD + (type):                    \
        target = load<T>(thread, step, patches); \
        return;                                  \
    case FIRST_STORE + (type):                   \
        return save<T>(thread, step);

DEVICE void take_step(const Thread &thread, const Step &step, const Patches &patches)
{
    Values &target = *(Values *)(thread.registers + step.target);
    switch (step.action) {
        FV_MAP_FORMULAS(FORMULA_CASE)
        ACCESS_CASES(FV_U8, uint8_t)
        ACCESS_CASES(FV_U16, uint16_t)
        ACCESS_CASES(FV_F32, float)
        ACCESS_CASES(FV_I32, int32_t)
        ACCESS_CASES(FV_F64, double)
    case FV_OP_FETCH:
        target = entries(thread, step);
        return;
    case FV_OP_X:
        target = coordinates(thread.spots.x, thread.spots.step_x);
        return;
    case FV_OP_Y:
        target = coordinates(thread.spots.y, thread.spots.step_y);
        return;
    default:
        __builtin_unreachable();
    }
}

template <int CAPACITY> DEVICE void run_map(const Code<CAPACITY> &code)
{
    const Patches &patches = code.patches;
    Spots spots = spots_in(patches, warp_in_grid());
    if (spots.count == 0)
        return;
    bool is_inside = min(spots.x, spots.y) >= code.reach &&
                     spots.x + (SPOTS - 1) * spots.step_x + code.reach < patches.width &&
                     spots.y + (SPOTS - 1) * spots.step_y + code.reach < patches.height;
    Thread thread = {(char *)(shared_memory<Values>() + threadIdx.x), spots, is_inside};
    for (int i = 0; i < code.length; i++) {
        Step step = code.steps[i];
        take_step(thread, step, patches);
    }
}

static Operand operand_of(const FvMap *map, int operand)
{
    if (operand < FV_MAP_REGISTERS)
        return {operand * REGISTER_BYTES, 0};
    return {-1, map->constants[operand - FV_MAP_REGISTERS]};
}

static Plane plane_of(FvStream *s, FvImage image, int channel, const Patches &patches)
{
    ptrdiff_t size = (ptrdiff_t)fv_type_size(image.type);
    ptrdiff_t x_stride = image.width > 1 ? image.x_stride * size : 0;
    ptrdiff_t y_stride = image.height > 1 ? image.y_stride * size : 0;
    if (FV_MAX(llabs(x_stride) * FV_MAX(patches.step_x, 1), llabs(y_stride)) > INT32_MAX)
        fv_fail(s->error, FV_TOO_LARGE, "The image's rows are too long. Send it in pieces.");
    return {(char *)image.data + channel * image.c_stride * size, (int)x_stride, (int)y_stride};
}

template <int CAPACITY> static void translate_and_run(FvStream *s, FvImage dst, const FvMap *map)
{
    Code<CAPACITY> code = {{}, map->length, 0, patches_of(dst)};
    for (int i = 0; i < map->length; i++) {
        FvInstruction from = map->code[i];
        Step &step = code.steps[i];
        step.action = from.opcode;
        step.target = from.target * REGISTER_BYTES;
        if (from.opcode == FV_OP_LOAD) {
            step.action = FIRST_LOAD + map->inputs[from.a].type;
            step.neighbor = {from.dx, from.dy, (FvBorder)from.c};
            step.plane = plane_of(s, map->inputs[from.a], from.b, code.patches);
            code.reach = FV_MAX(code.reach, FV_MAX(abs(from.dx), abs(from.dy)));
        } else if (from.opcode == FV_OP_FETCH) {
            step.a = operand_of(map, from.c);
            step.plane = plane_of(s, map->inputs[from.a], from.b, code.patches);
        } else if (from.opcode == FV_OP_STORE) {
            step.action = FIRST_STORE + dst.type;
            step.a = operand_of(map, from.a);
            step.plane = plane_of(s, dst, from.b, code.patches);
        } else {
            step.a = operand_of(map, from.a);
            step.more = {operand_of(map, from.b), operand_of(map, from.c)};
        }
    }
    Grid grid = grid_for(code.patches);
    grid.shared_bytes = (size_t)FV_MAX(map->register_count, 1) * REGISTER_BYTES;
    launch_shareable<run_map<CAPACITY>, PATCH_THREADS, 12>(s, grid, code);
}

void interpret_map(FvStream *s, FvImage dst, const FvMap *map)
{
    enum { SHORT_CODE = 64 };
    if (map->length <= SHORT_CODE)
        translate_and_run<SHORT_CODE>(s, dst, map);
    else
        translate_and_run<FV_MAP_INSTRUCTIONS>(s, dst, map);
}
