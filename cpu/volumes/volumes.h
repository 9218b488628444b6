/* The CPU's primitives for volumes, as backend/volumes/primitives.h describes them. */
#pragma once

#include "backend/volumes/primitives.h"
#include "cpu/kernels/kernels.h"

void fv_cpu_pass_rows(FvStream *s, FvImage spectrum, FvRowPass pass) FV_PER_ISA(fv_cpu_pass_rows);
void fv_cpu_pass_columns(FvStream *s, FvImage spectrum, FvColumnPass pass)
    FV_PER_ISA(fv_cpu_pass_columns);

extern const FvVolumePrimitives fv_cpu_volumes FV_PER_ISA(fv_cpu_volumes);

/* Tiles over the rows of all planes, for a task that takes row y as `y / height` and `y % height`.
 */
static inline FvTiling fv_volume_tiling(FvImage shape, int longest_row)
{
    FvImage rows = fv_shape(shape.width, shape.height * shape.depth, 1, shape.type);
    return fv_light_tiling(rows, longest_row, false);
}
