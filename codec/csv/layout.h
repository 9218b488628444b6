/* Picks the column or the row of a CSV file's table that is wanted. Any thread may call it. */
#pragma once

#include "codec/codec.h"
#include "codec/csv/dialect.h"
#include "codec/text/records.h"

/* Sets all of `records` but its text, which it reads, and its marks. The sample holds a number. */
bool fv_lay_out(FvRecords *records, const FvSample *sample, const FvReadOptions *options,
                const char **warning, FvError *error);
