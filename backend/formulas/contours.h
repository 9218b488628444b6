/* How the `trace_contours` primitive walks around a region. Both back ends compile these.
 *
 * A crack is a side of a labeled pixel that has another label, or nothing, beyond it. Each leads to
 * exactly one more, with the region on the right hand, so they make closed loops. */
#pragma once

#include "backend/backend.h"

enum { FV_TOP_SIDE, FV_RIGHT_SIDE, FV_BOTTOM_SIDE, FV_LEFT_SIDE, FV_SIDES };

typedef struct {
    int x, y, side;
} FvCrack;

/* The step out through a side. The walk along it is the step out through the next. */
FV_FORMULA int fv_out_x(int side)
{
    return (side % FV_SIDES == FV_RIGHT_SIDE) - (side % FV_SIDES == FV_LEFT_SIDE);
}

FV_FORMULA int fv_out_y(int side)
{
    return (side % FV_SIDES == FV_BOTTOM_SIDE) - (side % FV_SIDES == FV_TOP_SIDE);
}

FV_FORMULA bool fv_holds_pixel(const FvImage *image, int x, int y)
{
    return (unsigned)x < (unsigned)image->width && (unsigned)y < (unsigned)image->height;
}

FV_FORMULA int fv_label_at(const FvImage *labels, int x, int y)
{
    const int32_t *data = (const int32_t *)labels->data;
    return fv_holds_pixel(labels, x, y) ? data[x * labels->x_stride + y * labels->y_stride] : 0;
}

/* A bit for each side of the pixel that is a crack. */
FV_FORMULA unsigned fv_cracks_of(const FvImage *labels, int x, int y)
{
    int label = fv_label_at(labels, x, y);
    unsigned cracks = 0;
    for (int side = 0; label && side < FV_SIDES; side++)
        cracks |= (unsigned)(fv_label_at(labels, x + fv_out_x(side), y + fv_out_y(side)) != label)
                  << side;
    return cracks;
}

/* 1 for a right turn, -1 for a left one, or 0: at the crack's end, or with `way` -1 its start. */
FV_FORMULA int fv_turn(const FvContours *job, FvCrack at, int way)
{
    int label = fv_label_at(&job->labels, at.x, at.y);
    int x = at.x + way * fv_out_x(at.side + 1), y = at.y + way * fv_out_y(at.side + 1);
    bool goes_on = fv_label_at(&job->labels, x, y) == label;
    bool widens = fv_label_at(&job->labels, x + fv_out_x(at.side), y + fv_out_y(at.side)) == label;
    return widens && (goes_on || job->diagonals) ? -1 : !goes_on;
}

FV_FORMULA FvCrack fv_next_crack(FvCrack at, int turn)
{
    FvCrack next = {at.x + (turn < 1) * fv_out_x(at.side + 1) + (turn < 0) * fv_out_x(at.side),
                    at.y + (turn < 1) * fv_out_y(at.side + 1) + (turn < 0) * fv_out_y(at.side),
                    (at.side + turn + FV_SIDES) % FV_SIDES};
    return next;
}

/* The middles of cracks lie in line where the turns before and after cancel. */
FV_FORMULA bool fv_is_vertex(const FvContours *job, FvCrack at, int turn)
{
    return job->values.channels || turn + fv_turn(job, at, -1) != 0;
}

/* Writes the crack's x and y, to a thousandth of a pixel. */
FV_FORMULA void fv_write_vertex(double *point, const FvContours *job, FvCrack at)
{
    const FvImage *values = &job->values;
    int dx = fv_out_x(at.side), dy = fv_out_y(at.side);
    double share = 0.5;
    if (values->channels && fv_holds_pixel(values, at.x + dx, at.y + dy)) {
        const float *inner =
            (const float *)values->data + at.x * values->x_stride + at.y * values->y_stride;
        double outer = inner[dx * values->x_stride + dy * values->y_stride];
        double crossing = ((double)*inner - job->level) / (*inner - outer);
        share = crossing >= 0 && crossing <= 1 ? crossing : share;
    }
    double thousandths = rint(1000 * share);
    point[0] = (1000.0 * at.x + dx * thousandths) / 1000;
    point[1] = (1000.0 * at.y + dy * thousandths) / 1000;
}

/* A loop's first crack in raster order is a top, unless the loop goes around a hole. */
FV_FORMULA void fv_write_polygon(double *polygon, const FvContours *job, FvCrack first, int start,
                                 int length)
{
    polygon[FV_POLYGON_LABEL] = fv_label_at(&job->labels, first.x, first.y);
    polygon[FV_POLYGON_IS_HOLE] = first.side != FV_TOP_SIDE;
    polygon[FV_POLYGON_START] = start;
    polygon[FV_POLYGON_LENGTH] = length;
}
