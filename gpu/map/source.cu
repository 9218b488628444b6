/* A signature as CUDA source. Only numbers from the signature go into it, never a request's text.
 */
#include "gpu/map/signature.cuh"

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
    } else if (step.opcode == FV_OP_FETCH) {
        fprintf(out, "r[%d] = fetch<Image%d>(at.job, %d", step.target, step.a + 1, step.b);
        write_operand(out, ", ", step.c);
        fputs(");\n", out);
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

/* An instruction's result comes from a table if it follows from one 8-bit sample by way of a costly
 * formula, and is then stored or meets other samples. */
struct Tables {
    int count;
    int table_of[FV_MAP_INSTRUCTIONS], origin_of[FV_MAP_INSTRUCTIONS];
};

enum { NO_TABLE = -1, CONSTANT = -1, MIXED = -2 }; /* any other origin is a load's index */

static bool is_costly(int opcode)
{
    return opcode == FV_OP_POW || opcode == FV_OP_LOG || opcode == FV_OP_EXP || opcode == FV_OP_COS;
}

static Tables find_tables(const Signature &signature)
{
    Tables tables = {};
    int writer_of[FV_MAP_REGISTERS] = {};
    bool costly[FV_MAP_INSTRUCTIONS] = {};
    for (int i = 0; i < signature.length; i++) {
        FvInstruction step = signature.code[i];
        bool is_formula = step.opcode > FV_OP_Y, is_store = step.opcode == FV_OP_STORE;
        bool is_byte = step.opcode == FV_OP_LOAD && signature.images[step.a + 1].type == FV_U8;
        int origin = is_byte ? i : is_formula ? CONSTANT : MIXED, writers[3], count = 0;
        const int operands[] = {step.a, step.b, step.c};
        for (int k = 0; k < (is_formula ? 3 : is_store); k++)
            if (operands[k] < FV_MAP_REGISTERS)
                writers[count++] = writer_of[operands[k]];

        costly[i] = is_costly(step.opcode);
        for (int k = 0; k < count; k++) {
            int other = tables.origin_of[writers[k]];
            origin = other == CONSTANT || other == origin ? origin
                     : origin == CONSTANT                 ? other
                                                          : MIXED;
            costly[i] |= costly[writers[k]];
        }
        for (int k = 0; k < count && origin == MIXED && tables.count < MAP_TABLES; k++) {
            int from = writers[k];
            if (costly[from] && tables.origin_of[from] >= 0 && tables.table_of[from] == NO_TABLE)
                tables.table_of[from] = tables.count++;
        }
        tables.origin_of[i] = origin;
        tables.table_of[i] = NO_TABLE;
        if (!is_store)
            writer_of[step.target] = i;
    }
    return tables;
}

/* Here and in `compute`, the compiler drops the instructions whose results are not needed. */
static void write_tabulate(FILE *out, const Signature &signature, const Tables &tables)
{
    fprintf(out,
            "FV_FORMULA void tabulate(unsigned level, const float *constants) {\nfloat r[%d];\n",
            FV_MAP_REGISTERS);
    for (int i = 0; i < signature.length && tables.count > 0; i++) {
        FvInstruction step = signature.code[i];
        if (step.opcode > FV_OP_Y)
            write_instruction(out, step);
        else if (step.opcode != FV_OP_STORE)
            fprintf(out, "r[%d] = decode(uint8_t(), level, 0);\n", step.target);
        if (tables.table_of[i] != NO_TABLE)
            fprintf(out, "entry(%d, level) = r[%d];\n", tables.table_of[i], step.target);
    }
    fputs("}\n", out);
}

static void write_compute(FILE *out, const Signature &signature, const Tables &tables)
{
    fprintf(out,
            "template <typename Pixel> FV_FORMULA void\n"
            "compute(const Pixel &at, const float *constants, float *out, int stride) {\n"
            "float r[%d];\n",
            FV_MAP_REGISTERS);
    for (int i = 0; i < signature.length; i++) {
        FvInstruction step = signature.code[i];
        if (tables.table_of[i] == NO_TABLE)
            write_instruction(out, step);
        else
            fprintf(out, "r[%d] = entry_for(%d, byte%d);\n", step.target, tables.table_of[i],
                    tables.origin_of[i]);
        if (tables.origin_of[i] == i)
            fprintf(out, "float byte%d = r[%d];\n", i, step.target);
    }
    fputs("}\n", out);
}

static void write_layout(FILE *out, int index, ImageLayout layout)
{
    static const char *const samples[] = {"uint8_t", "uint16_t", "float", "int32_t", "double"};
    fprintf(out, "using Image%d = Layout<%d, %s, %d, %d, %d, %d>;\n", index, index,
            samples[layout.type], layout.x_stride, layout.c_stride, layout.unit, layout.phase);
}

char *write_source(const Signature &signature)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return nullptr;
    fputs("#include \"gpu/map/kernel.cuh\"\n", out);
    for (int i = 0; i < signature.image_count; i++)
        write_layout(out, i, signature.images[i]);
    Tables tables = find_tables(signature);
    fprintf(out,
            "struct Map {\n"
            "using Dst = Image0;\n"
            "static constexpr int ROWS = %d, CHANNELS = %d, HAS_TABLES = %d;\n",
            signature.rows, signature.channels, tables.count > 0);
    write_tabulate(out, signature, tables);
    write_compute(out, signature, tables);
    fputs("};\n"
          "extern \"C\" __global__ void __launch_bounds__(MAP_THREADS)\n"
          "map(const __grid_constant__ MapArguments job) { run_map<Map>(job); }\n",
          out);
    if (fclose(out) == 0)
        return text;
    free(text);
    return nullptr;
}
