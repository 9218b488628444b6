#include "backend/wrappers.h"

FvImage fv_map(FvProgram *p, FvImage dst, FvPixel pixel)
{
    FvExec *x = fv_program_exec(p);
    FvMap map;
    if (fv_program_compile(p, dst, pixel.at, &map) &&
        enqueue(x, FV_CALL_map, dst, dst,
                samples(dst) * PASS + (double)fv_pixel_count(dst) * map.length * 8))
        run(x)->pointwise.map(x->stream, dst, &map);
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
    table = fv_broadcast(table, fv_resized(dst, table.width, 1));
    if (enqueue(x, FV_CALL_lookup, dst, src, samples(dst) * 2 * PASS))
        run(x)->pointwise.lookup(x->stream, dst, fv_broadcast(src, dst), table, domain);
    return dst;
}
