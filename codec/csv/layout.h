/* Finds the table in a CSV file, below its titles and header, and the column that is wanted. Any
 * thread may call it. */
#pragma once

#include "codec/codec.h"
#include "codec/csv/dialect.h"

/* Sets all of `records` but its text, which it reads, and its marks. The sample holds a number. */
bool fv_lay_out(FvRecords *records, const FvSample *sample, const FvReadOptions *options,
                FvError *error);

/* The place that a `column` of only digits stands for, or -1. */
int fv_column_number(const char *column);
