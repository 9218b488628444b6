/* The header of an NPY file, which is a Python dictionary as text. */
#pragma once

#include "codec/numbers.h"

enum { FV_NPY_MAX_AXES = 5, FV_NPY_HEADER_BYTES = 128 };

typedef struct {
    char dtype[24]; /* as NumPy writes it, "<f4"; empty for a structured one */
    bool fortran_order;
    int axis_count; /* may be past FV_NPY_MAX_AXES */
    int64_t lengths[FV_NPY_MAX_AXES];
} FvNpyHeader;

/* False where the text is not such a dictionary. */
bool fv_npy_parse_header(FvBytes text, FvNpyHeader *header);

/* False for a dtype that is no plain number. */
bool fv_npy_parse_dtype(const char *dtype, FvNumberFormat *format);

/* Writes FV_NPY_HEADER_BYTES, for a `dtype` such as "f4" and a `shape` such as "2, 3". */
void fv_npy_write_header(uint8_t *file, const char *dtype, const char *shape);
