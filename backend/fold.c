#include "backend/fold.h"

#include "backend/primitives.h"

enum { SHORTEST_SIGNAL = 1 << 16, SHORTEST_LINE = 1024, LINES_PER_OVERLAP = 4 };

/* Each line of `width` samples begins `line` after the one above. */
static FvImage as_lines(FvImage signal, int width, int line, int count)
{
    signal.width = width;
    signal.height = count;
    signal.y_stride = line * signal.x_stride;
    return signal;
}

bool fv_fold(FvExec *x, FvFold *fold, FvImage dst, FvImage src, int count, int before,
             FvBorder border)
{
    if (x->device->backend->uses_host_memory || src.height > 1 || dst.height > 1 ||
        dst.width < SHORTEST_SIGNAL)
        return false;
    int line = FV_ROUND_UP(LINES_PER_OVERLAP * count, SHORTEST_LINE), width = line + count - 1;
    int lines = FV_DIV_UP(dst.width, line);
    *fold = (FvFold){.signal = dst, .before = before, .line = line, .scope = fv_scope(x)};
    FvImage padded = fv_workspace(x, fv_resized(src, lines * line + count - 1, 1));
    fold->src = as_lines(fv_extend(x, padded, src, before, 0, border), width, line, lines);
    fold->dst = fv_workspace(x, fv_resized(dst, width, lines));
    return true;
}

FvImage fv_unfold(FvExec *x, const FvFold *fold)
{
    int line = fold->line, whole = fold->dst.height - 1, rest = fold->signal.width - whole * line;
    fv_copy(x, as_lines(fold->signal, line, line, whole),
            fv_window(fold->dst, fold->before, 0, line, whole));
    fv_copy(x, fv_window(fold->signal, whole * line, 0, rest, 1),
            fv_window(fold->dst, fold->before, whole, rest, 1));
    fv_scope_end(x, fold->scope);
    return fold->signal;
}
