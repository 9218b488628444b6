/* What the readers of CSV and JSON share, as parts of an FvReader. */
#pragma once

#include "codec/reader.h"
#include "codec/text/records.h"

/* A reader's state begins with this. */
typedef struct {
    FvBuffer utf8; /* where the file is in another encoding */
    FvRecords records;
} FvArrayText;

/* Sets the records' text, without what follows its last line. */
bool fv_array_begin(FvInput *input, FvError *error);
/* Counts the records, which are set: they are a signal, or with all columns an image. */
bool fv_array_describe(FvInput *input, FvError *error);
bool fv_array_decode(FvInput *input, const FvCancelToken *cancel, FvError *error);
void fv_array_close(FvInput *input);
