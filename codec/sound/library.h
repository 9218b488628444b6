/* libsndfile, which is loaded when a file first needs it, and its view of bytes in memory. */
#pragma once

#include "codec/buffer.h"
#include "core/library.h"

#include <sndfile.h>

/* clang-format off */
#define FV_SNDFILE_FUNCTIONS(X) \
    X(sf_open_virtual) X(sf_close) X(sf_command) X(sf_error) X(sf_strerror) X(sf_readf_float) \
    X(sf_writef_float) X(sf_writef_int)
/* clang-format on */

typedef struct {
    FV_SNDFILE_FUNCTIONS(FV_FUNCTION_POINTER)
} FvSndfileLibrary;

/* Filled by fv_sound_load. */
extern FvSndfileLibrary fv_sndfile;

typedef struct {
    FvBytes bytes;
    FvBuffer *output; /* NULL for reading; else it takes what is written, and `bytes` follows it */
    FvError *error;   /* of the output */
    sf_count_t position;
} FvSoundStream;

/* `stream` must outlive the result. NULL where sf_strerror(NULL) says why. */
SNDFILE *fv_sound_open(FvSoundStream *stream, SF_INFO *info);
