/* Works out how a CSV file is written, from its first records. Any thread may call it. */
#pragma once

#include "codec/text/records.h"

enum { FV_SAMPLE_RECORDS = 1000, FV_SAMPLE_COLUMNS = 64 };

typedef struct {
    FvCursor start;
    int cells;
    uint64_t numbers, words; /* a bit for each of the first columns that holds one */
} FvSampleRow;

/* The first records that are not blank. A very long one is cut short. */
typedef struct {
    FvSampleRow rows[FV_SAMPLE_RECORDS];
    int count;
    int typical; /* the first of those with the commonest pattern of numbers; -1 if none has any */
} FvSample;

/* Splits the text by the delimiter that finds the most numbers. `decimal` is the mark, or 0. */
void fv_sample_text(FvSample *sample, FvBytes text, char decimal);

/* Sets the marks of `records`, in which all else is set, unless they are ambiguous. */
bool fv_find_marks(FvRecords *records, char decimal, FvError *error);
