/* Signals and spectrograms as images with axes. The back end reduces the data to about the
 * image's size, and only that comes to the host. */
#pragma once

#include "backend/primitives.h"

enum { FV_CHART_WIDTH = 1200, FV_CHART_HEIGHT = 480 };

typedef struct {
    int width, height; /* at least 240 by 120 */
    double rate;       /* samples a second, or 0 for the description's */
} FvChart;

/* Both return RGB bytes. The first draws a line for each channel of one row, or of its spectrum. */
FvImage fv_chart_lines(FvExec *x, FvImage signal, FvChart chart);
FvImage fv_chart_spectrogram(FvExec *x, FvImage power, FvChart chart);

static inline bool fv_needs_chart(FvImage image)
{
    return fv_is_signal_or_its_spectrum(image) || image.kind == FV_SPECTROGRAM;
}

static inline FvImage fv_chart(FvExec *x, FvImage image, FvChart chart)
{
    chart.rate = chart.rate ? chart.rate : x->description.rate;
    return (image.kind == FV_SPECTROGRAM ? fv_chart_spectrogram : fv_chart_lines)(x, image, chart);
}
