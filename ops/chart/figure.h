/* The host's share of a chart: a white figure with axes, numbers and titles. */
#pragma once

#include "ops/chart/chart.h"

typedef struct {
    double low, high; /* low < high */
    const char *title;
    bool is_whole; /* it counts, so its ticks are whole numbers */
} FvAxis;

typedef struct {
    FvImage image;    /* interleaved RGB bytes in host memory, until the scope ends */
    FvRectangle area; /* within the axes */
} FvFigure;

/* `right_margin` is the room to leave beside the area. Draw on it only while the run is live. */
FvFigure fv_figure(FvExec *x, FvChart chart, FvAxis along, FvAxis up, int right_margin);
/* A copy in the back end's memory. */
FvImage fv_figure_upload(FvExec *x, const FvFigure *figure);

/* Numbers along the right side of a bar. */
void fv_figure_colorbar(const FvFigure *figure, FvRectangle bar, FvAxis axis);

/* Lays `color`, as 0xRRGGBB, over the part of an area that lies on the figure. */
void fv_figure_blend(const FvFigure *figure, FvRectangle area, uint32_t color, float cover);
