/* The power density of a signal's overlapping frames, as scipy.signal.spectrogram gives it. */
#pragma once

#include "ops/op.h"
#include "ops/signal/window.h"

typedef struct {
    FvFrames frames;
    int window; /* an index into fv_window_names */
    bool detrends;
    double rate; /* or 0, for a density per cycle a sample */
} FvStft;

/* Rows for the members `hop`, `window` and `detrend`. */
#define FV_STFT_PARAMS(Args)                                                                 \
    FV_OPTIONAL_INTEGER(Args, hop, 1, FV_MAX_SIDE,                                           \
                        "From one frame to the next; without it, half the length"),          \
        FV_CHOICE(Args, window, 0, fv_window_names, "How each frame fades toward its ends"), \
        FV_FLAG(Args, detrend, true, "Take each frame's mean away first")

/* `hop` may be absent. A signal that is shorter than `length` is one frame. */
FvFrames fv_frames_of(int samples, int length, int hop);

/* `signal` is one row of one channel. The result has a row for each frame, and a column for each
 * frequency from 0; for a complex signal, the negative ones follow. */
FvImage fv_frame_powers(FvExec *x, FvImage signal, FvStft stft);
