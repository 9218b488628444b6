#include "ops/common/images.h"
#include "ops/common/table.h"
#include "ops/op.h"

typedef struct {
    FvImage table;
    FvList values;
    double min, max;
} Lut;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Lut, table, FV_OPERAND,
                      "One row or one column of entries: gray, or one for each color"),
    FV_OPTIONAL_LIST(Lut, values, -FV_MAX_VALUE, FV_MAX_VALUE, "The entries, in place of a table"),
    FV_TONE_REAL(Lut, min, 0, "The value that gets the first entry"),
    FV_TONE_REAL(Lut, max, 1, "The value that gets the last"),
};

static bool check(const void *args, FvError *error)
{
    const Lut *a = args;
    return fv_check_domain(a->min, a->max, error);
}

static FvImage listed_table(FvExec *x, FvList values)
{
    FvImage shape = fv_shape(values.count, 1, 1, FV_F32);
    float *entries = fv_host_scratch(x, fv_image_bytes(shape));
    for (int i = 0; entries && i < values.count; i++)
        entries[i] = (float)values.values[i];
    return fv_upload(x, fv_planar(shape, entries));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Lut *a = args;
    if (!fv_given(a->table) && !fv_given(a->values)) {
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "table",
                          "lut needs its entries. Write values=0:0.8:1, or send a part as in "
                          "curl -F image=@in.png -F table=@table.png.");
        return in;
    }
    FvImage table = fv_given(a->values) ? listed_table(x, a->values) : a->table;
    if ((table.width > 1 && table.height > 1) || fv_is_volume(table))
        fv_fail_parameter(x->error, FV_UNUSABLE, "table",
                          "table is %s, and must be one row or one column.",
                          fv_extent_text(table).text);
    if (fv_failed(x->error) || !fv_check_colors(x, in, table, "table"))
        return in;
    table = fv_colors(table.height > 1 ? fv_transposed(table) : table);
    if (table.channels > fv_color_count(in))
        x->description.color = NULL; /* a palette's colors are sRGB */
    if (table.type != FV_F32 || !fv_is_planar(table))
        table = fv_copy(x, fv_workspace(x, fv_retyped(table, FV_F32)), table);
    return fv_through_table(x, in, table, (FvDomain){a->min, a->max, true});
}

const FvOpDef fv_op_lut = {
    .name = "lut",
    .summary =
        "Takes each color from a lookup table of evenly spaced entries, with linear interpolation",
    FV_PARAMS(Lut, params),
    FV_EXAMPLES("lut:values=0:0.15:0.5:0.85:1"),
    .needs_white = true,
    .gives = FV_GIVES_SCALED,
    .volumes = FV_IN_3D,
    .check = check,
    .run = run,
};
