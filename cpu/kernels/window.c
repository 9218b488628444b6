#include "cpu/kernels/window.h"

FvRowLayout fv_row_layout(FvImage src, int width, bool as_floats)
{
    FvType type = as_floats || src.type == FV_I32 ? FV_F32 : src.type;
    FvImage view = fv_shape(FV_ROUND_UP(width, 16), 1, src.channels, type);
    view = !as_floats && src.c_stride == 1 ? fv_interleaved(view, NULL) : fv_planar(view, NULL);
    return (FvRowLayout){view, view.x_stride * (ptrdiff_t)fv_type_size(type),
                         fv_scratch_size(fv_image_bytes(view) + FV_ROW_SLACK, 1)};
}

static FvImage row_view(const FvRowLayout *layout, void *row, int width)
{
    FvImage view = layout->view;
    view.data = row;
    view.width = width;
    return view;
}

void fv_window_read(const FvWindow *window, const FvTile *tile, int at, const FvRowLayout *layout,
                    void *row)
{
    fv_extend_here(row_view(layout, row, tile->width + 2 * window->radius_x), window->src,
                   window->radius_x - tile->left, window->radius_y - tile->top - at,
                   window->border);
}

void fv_window_write(const FvWindow *window, const FvTile *tile, int at, const FvRowLayout *layout,
                     void *row)
{
    fv_extend_here(fv_window(window->dst, tile->left, tile->top + at, tile->width, 1),
                   row_view(layout, row, tile->width), 0, 0, FV_BORDER_ZERO);
}

void fv_cpu_rank(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
                 FvBorder border)
{
    FvWindow window = {dst, src, radius_x, radius_y, rank, border};
    int samples = (2 * radius_x + 1) * (2 * radius_y + 1);
    if (rank == 0 || rank == samples - 1)
        fv_window_extreme(s, window);
    else if (radius_x == radius_y && radius_x <= 2 && rank == samples / 2)
        fv_window_network(s, window);
    else
        fv_window_levels(s, window);
}
