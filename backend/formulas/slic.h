/* Which centers the `slic_assign` primitive tries for a pixel. Both back ends compile these. */
#pragma once

#include "backend/backend.h"

/* The cell in which a column or a row lies. */
FV_FORMULA int fv_cell_of(int at, int length, int cells)
{
    int cell = (int)(((float)at + 0.5f) * ((float)cells / (float)length));
    return FV_MIN(cell, cells - 1);
}

FV_FORMULA int fv_center_of_cell(FvSlicGrid cells, int column, int row)
{
    return row * cells.columns + column + 1;
}
