#include "ops/deblur/verdict/model.h"

#include <math.h>

double fv_model_chance(const FvModel *model, const double *inputs)
{
    const float *weight = model->weights;
    double chance = 1;
    for (int check = 0; check < model->checks; check++) {
        double log_odds = *weight++;
        for (int i = 0; i < model->inputs; i++)
            log_odds += *weight++ * inputs[i];
        chance /= 1 + exp(-log_odds);
    }
    return fmax(chance, 0);
}
