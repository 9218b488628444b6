#include "backend/wrappers.h"

FvImage fv_copy(FvExec *x, FvImage dst, FvImage src)
{
    bool only_map_converts = dst.type == FV_I32 || dst.type == FV_F64 || src.type == FV_F64;
    if (dst.type == src.type || !only_map_converts)
        return fv_extend(x, dst, src, 0, 0, FV_BORDER_NEAREST);
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    fv_map(p, dst, fv_load(p, src));
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_extend(FvExec *x, FvImage dst, FvImage src, int left, int top, FvBorder border)
{
    bool stacks = top == 0 && dst.height == src.height && fv_can_stack_planes(dst) &&
                  fv_can_stack_planes(src);
    for (int z = 0; z < (stacks ? 1 : dst.depth) && !fv_failed(x->error); z++) {
        FvImage to = planes_or_one(dst, stacks, z), from = planes_or_one(src, stacks, z);
        if (enqueue(x, FV_CALL_extend, to, from, samples(to) * PASS))
            run(x)->geometry.extend(x->stream, to, from, left, top, border);
    }
    return dst;
}

FvImage fv_resample(FvExec *x, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y)
{
    if (enqueue_window(x, FV_CALL_resample, dst, src, fv_footprint_limit(along_x, src.width),
                       fv_footprint_limit(along_y, src.height),
                       (samples(dst) + samples(src)) * 2 * PASS))
        run(x)->geometry.resample(x->stream, dst, src, along_x, along_y);
    return dst;
}

FvImage fv_warp(FvExec *x, FvImage dst, FvImage src, const FvWarp *warp)
{
    if (enqueue(x, FV_CALL_warp, dst, src,
                samples(dst) * (warp->filter == FV_FILTER_CUBIC ? 10 : 4) * PASS))
        run(x)->geometry.warp(x->stream, dst, src, warp);
    return dst;
}
