/* A recipe as CUDA source. Only numbers from the recipe go into it, never a request's text. */
#include "gpu/map/recipe.cuh"

#include <stdio.h>
#include <stdlib.h>

/* The interpreter rounds after each instruction, so no product may be fused into a later sum. */
static const char *formula_of(int opcode)
{
    switch (opcode) {
    case FV_OP_ADD:
        return "__fadd_rn(a, b)";
    case FV_OP_SUB:
        return "__fsub_rn(a, b)";
    case FV_OP_MUL:
        return "__fmul_rn(a, b)";
    case FV_OP_MUL_ADD:
        return "__fmaf_rn(a, b, c)";
    default:
#define AS_TEXT(name, formula) #formula,
        static const char *const formulas[] = {FV_MAP_FORMULAS(AS_TEXT)};
#undef AS_TEXT
        return formulas[opcode - FV_OP_Y - 1];
    }
}

static void write_operand(FILE *out, const char *before, int operand)
{
    if (operand < FV_MAP_REGISTERS)
        fprintf(out, "%sr[%d]", before, operand);
    else
        fprintf(out, "%sconstants[%d]", before, operand - FV_MAP_REGISTERS);
}

static void write_instruction(FILE *out, FvInstruction step)
{
    if (step.opcode == FV_OP_LOAD) {
        fprintf(out, "r[%d] = at.template load<Image%d>(%d, %d, %d, (FvBorder)%d);\n", step.target,
                step.a + 1, step.b, step.dx, step.dy, step.c);
    } else if (step.opcode == FV_OP_STORE) {
        fprintf(out, "out[%d * stride]", step.b);
        write_operand(out, " = ", step.a);
        fputs(";\n", out);
    } else if (step.opcode == FV_OP_X || step.opcode == FV_OP_Y) {
        fprintf(out, "r[%d] = at.%s();\n", step.target, step.opcode == FV_OP_X ? "column" : "row");
    } else {
        write_operand(out, "{ float a = ", step.a);
        write_operand(out, ", b = ", step.b);
        write_operand(out, ", c = ", step.c);
        fprintf(out, "; r[%d] = %s; }\n", step.target, formula_of(step.opcode));
    }
}

static void write_layout(FILE *out, int index, ImageLayout layout)
{
    static const char *const samples[] = {"uint8_t", "uint16_t", "float", "int32_t"};
    fprintf(out, "using Image%d = Layout<%d, %s, %d, %d, %d, %d>;\n", index, index,
            samples[layout.type], layout.x_stride, layout.c_stride, layout.unit, layout.phase);
}

char *write_source(const Recipe &recipe)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return nullptr;
    fputs("#include \"gpu/map/kernel.cuh\"\n", out);
    for (int i = 0; i < recipe.image_count; i++)
        write_layout(out, i, recipe.images[i]);
    fprintf(out,
            "struct Map {\n"
            "using Dst = Image0;\n"
            "static constexpr int ROWS = %d, CHANNELS = %d;\n"
            "template <typename Pixel> FV_FORMULA void\n"
            "compute(const Pixel &at, const float *constants, float *out, int stride) {\n"
            "float r[%d];\n",
            recipe.rows, recipe.channels, FV_MAP_REGISTERS);
    for (int i = 0; i < recipe.length; i++)
        write_instruction(out, recipe.code[i]);
    fputs("}};\n"
          "extern \"C\" __global__ void __launch_bounds__(MAP_THREADS)\n"
          "map(const __grid_constant__ MapArguments job) { run_map<Map>(job); }\n",
          out);
    if (fclose(out) == 0)
        return text;
    free(text);
    return nullptr;
}
