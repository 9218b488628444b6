#include "codec/text/sample.h"

#include "codec/text/numerals.h"

#include <stdio.h>
#include <string.h>

size_t fv_classify_row(FvSampleRow *row)
{
    size_t score = 0;
    FvCursor cursor = row->start;
    for (int i = 0; i < FV_MIN(row->cells, FV_ROW_CELLS); i++) {
        FvBytes cell;
        fv_take_cell(&cursor, &cell);
        bool is_number = fv_is_number(cell) || (!cell.size && row->cells == 1); /* "" is NaN */
        row->numbers |= (uint64_t)is_number << i;
        row->words |= (uint64_t)(cell.size && !is_number) << i;
        /* "100 200" is two numbers before it is one. */
        score += is_number && cell.size
                     ? cell.size + 1 - (memchr(cell.data, ' ', cell.size) != NULL)
                     : is_number;
    }
    return score;
}

/* Of patterns that are as common, the later wins, since titles come first. */
void fv_find_typical_row(FvSample *sample)
{
    int most = 0;
    sample->typical = -1;
    for (int i = 0; i < sample->count && sample->count - i >= most; i++) {
        int alike = 0;
        for (int j = i; j < sample->count; j++)
            alike += sample->rows[j].numbers == sample->rows[i].numbers;
        if (sample->rows[i].numbers && alike >= most) {
            most = alike;
            sample->typical = i;
        }
    }
}

bool fv_is_numbered_header(const FvSampleRow *row)
{
    FvRow names;
    fv_split_row(&names, row->start);
    return !fv_row_cell(&names, 0).size && fv_cell_is(fv_row_cell(&names, 1), "0");
}

bool fv_counts_columns(const FvSampleRow *row)
{
    FvRow cells;
    fv_split_row(&cells, row->start);
    for (int i = 0; i < cells.count; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i);
        if (!fv_cell_is(cells.cells[i], number))
            return false;
    }
    return cells.count > 0;
}
