/* The least and the greatest sample of an image. */
#pragma once

#include "backend/primitives.h"

typedef struct {
    double low, high; /* NaN where no sample is finite, and in a dry run */
    double count;     /* of the finite samples */
} FvRange;

/* Of all channels together. Waits. */
FvRange fv_range(FvExec *x, FvImage image);
/* Of the colors, but for those of clear pixels. Waits. */
FvRange fv_visible_range(FvExec *x, FvImage image);

/* Whether floats of this range, of which nothing else is known, are intensities from 0 to `white`.
 * False in a dry run, as the costlier answer. */
bool fv_is_image_range(const FvExec *x, FvRange range, double white);

/* Waits if only the image's range can tell. */
bool fv_is_quantity(FvExec *x, FvImage image, const FvDescription *description);

/* What stands for black and white. */
typedef struct {
    double black, white;
    bool is_measured; /* they are the least and the greatest sample; so too in a dry run */
} FvTones;

/* 0 and white, unless the image's range is not an image's. Waits. */
FvTones fv_measure_tones(FvExec *x, FvImage image);

/* The same for the present step's input, which is measured only if it is no image. */
FvTones fv_tones(FvExec *x, FvImage in);

/* Reports measured tones as low and high, in the user's units. Returns them. */
FvTones fv_report_tones(FvExec *x, FvTones tones);

/* The colors from 0 to 1 if their tones were measured, and else as they are. */
FvPixel fv_stretch_tones(FvProgram *p, FvPixel pixel, FvTones tones);

/* The pixel with its colors mapped so that `low` becomes 0, and `high` 1. */
FvPixel fv_stretch(FvProgram *p, FvPixel pixel, double low, double high);

/* Refuses a parameter that is compared with the samples of `in`, where it lies above all that their
 * file could hold: its user is thinking in counts. */
bool fv_check_level(FvExec *x, FvImage in, const char *parameter, double level);

/* The same for a parameter that is compared with up to `gain` times the samples. */
bool fv_check_amplified_level(FvExec *x, FvImage in, const char *parameter, double level,
                              double gain);

/* Refuses the parameter `lower` if it is over the parameter `upper`. */
bool fv_check_order(const char *lower, double low, const char *upper, double high, FvError *error);
