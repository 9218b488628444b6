/* The small fitted models behind deblur's decisions. bench/fit-deblur writes their weights. */
#pragma once

/* A product of logistic regressions. Each is a check that must pass, so evidence that
 * is far out of the ordinary fails one, and does not pass by accident. */
typedef struct {
    int inputs, checks;
    const float *weights; /* for each check: a bias, and a weight for each input */
} FvModel;

/* From the survey: the chance that an image is sharp. */
extern const FvModel fv_sharp_model;
/* From a restoration: how much of it to take in a cell, the chance that the whole is clearly
 * better, and else the chance that the gentle route improves the image. */
extern const FvModel fv_trust_model, fv_better_model, fv_gentle_model;

/* From 0 to 1, and 0 where an input is NaN. */
double fv_model_chance(const FvModel *model, const double *inputs);
