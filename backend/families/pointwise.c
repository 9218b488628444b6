#include "backend/wrappers.h"

static void map_plane(FvExec *x, FvImage dst, const FvMap *map)
{
    if (enqueue(x, FV_CALL_map, dst, dst,
                samples(dst) * PASS + (double)fv_pixel_count(dst) * map->length * 8))
        run(x)->pointwise.map(x->stream, dst, map);
}

/* Whether it gives the same on one tall image as on each plane. */
static bool can_stack(FvImage dst, const FvMap *map)
{
    bool can = fv_can_stack_planes(dst);
    for (int i = 0; i < map->input_count; i++)
        can &= fv_can_stack_planes(map->inputs[i]);
    for (int i = 0; i < map->length; i++)
        can &= map->code[i].opcode != FV_OP_Y && map->code[i].dy == 0;
    return can;
}

/* Of the inputs, only tables are no volumes. */
static void map_volume(FvExec *x, FvImage dst, const FvMap *map)
{
    bool stacks = can_stack(dst, map);
    FvMap flat = *map;
    for (int z = 0; z < (stacks ? 1 : dst.depth) && !fv_failed(x->error); z++) {
        for (int i = 0; i < map->input_count; i++)
            if (fv_is_volume(map->inputs[i]))
                flat.inputs[i] = planes_or_one(map->inputs[i], stacks, z);
        map_plane(x, planes_or_one(dst, stacks, z), &flat);
    }
}

FvImage fv_map(FvProgram *p, FvImage dst, FvPixel pixel)
{
    FvMap map;
    if (fv_program_compile(p, dst, pixel.at, &map))
        (fv_is_volume(dst) ? map_volume : map_plane)(fv_program_exec(p), dst, &map);
    return dst;
}

FvImage fv_map_value(FvProgram *p, FvImage dst, FvValue value)
{
    FvPixel pixel = {.shape = dst};
    for (int c = 0; c < FV_MAX_CHANNELS; c++)
        pixel.at[c] = value;
    return fv_map(p, dst, pixel);
}

FvImage fv_clahe_histograms(FvExec *x, FvImage src, FvClaheGrid cells, int bins)
{
    FvImage table = fv_workspace(x, fv_shape(bins, cells.across * cells.down, 1, FV_I32));
    if (enqueue(x, FV_CALL_clahe_histograms, table, src, (samples(src) + samples(table)) * PASS))
        run(x)->pointwise.clahe_histograms(x->stream, table, src, cells);
    return table;
}

FvImage fv_clahe_lookup(FvExec *x, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells)
{
    if (enqueue(x, FV_CALL_clahe_lookup, dst, src, samples(dst) * 4 * PASS))
        run(x)->pointwise.clahe_lookup(x->stream, dst, src, tables, cells);
    return dst;
}

FvImage fv_lookup(FvExec *x, FvImage dst, FvImage src, FvImage table, FvDomain domain)
{
    table = fv_broadcast(table, fv_shape(table.width, 1, dst.channels, table.type));
    src = fv_broadcast(src, dst);
    bool stacks = fv_can_stack_planes(dst) && fv_can_stack_planes(src);
    for (int z = 0; z < (stacks ? 1 : dst.depth); z++) {
        FvImage to = planes_or_one(dst, stacks, z), from = planes_or_one(src, stacks, z);
        if (enqueue(x, FV_CALL_lookup, to, from, samples(to) * 2 * PASS))
            run(x)->pointwise.lookup(x->stream, to, from, table, domain);
    }
    return dst;
}
