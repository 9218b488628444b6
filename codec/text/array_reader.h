/* What the readers of CSV and JSON share, as parts of an FvReader. */
#pragma once

#include "codec/reader.h"
#include "codec/text/records.h"

/* A reader's state begins with this. */
typedef struct {
    FvBuffer utf8; /* where the file is in another encoding */
    FvRecords records;
    FvRounding rounding;
} FvArrayText;

/* Sets the records' text, without what follows its last line. */
bool fv_array_begin(FvSource *source, FvError *error);
/* Counts the records, which are set: they are a signal, or with all columns an image. */
bool fv_array_describe(FvSource *source, FvError *error);
bool fv_array_decode(FvSource *source, const FvCancelToken *cancel, FvError *error);
/* The last part of that, once all numbers are read. */
bool fv_array_check_rounding(FvSource *source, FvError *error);
void fv_array_close(FvSource *source);
