#include "ops/deblur/verdict/confidence.h"

#include "ops/deblur/verdict/cell_evidence.h"
#include "ops/deblur/verdict/model.h"
#include "ops/deblur/verdict/psf_evidence.h"
#include "ops/deblur/verdict/rivals.h"

#include <string.h>

#define FULL_TRUST 0.95 /* the model never gives all, and a trace of the blur would stay */

/* Up to the first confidence the change is held to what is harmless, and from the second not at
 * all. From the third the shares are taken in full. */
#define HELD_UNDER 0.65
#define FREE_FROM 0.75
#define SURE_FROM 0.8

/* The models' inputs lie in one row, since they all share the middle part. */
enum {
    CELL,
    AROUND = CELL + FV_CELL_FEATURES,
    WHOLE = AROUND + FV_CELL_FEATURES, /* where those of the whole image's models begin */
    PSF = WHOLE + FV_CELL_FEATURES,
    RIVALS = PSF + FV_PSF_FEATURES,
    SURVEY = RIVALS + FV_RIVAL_FEATURES, /* where those of a cell's end */
    MEAN_TRUST = SURVEY + FV_SURVEY_FEATURES,
    INPUTS
};

static const FvField whole_field = {"features", FV_FOUND_REAL, MEAN_TRUST - WHOLE};
static const FvField cell_field = {"features", FV_FOUND_REAL, WHOLE};

/* Returns the RMS of the blend's change, over that of the restoration's. */
static double trust_cells(float *trust, const FvCells *cells, double *inputs, double *report)
{
    double trusted = 0, changed = 0;
    for (int i = 0; i < cells->columns * cells->rows; i++) {
        fv_weigh_cells(inputs + CELL, cells, i, 0);
        fv_weigh_cells(inputs + AROUND, cells, i, cells->reach);
        if (report)
            memcpy(report + (size_t)i * WHOLE, inputs, WHOLE * sizeof *inputs);
        double chance = fv_model_chance(&fv_trust_model, inputs);
        trust[i] = (float)fmin(chance / FULL_TRUST, 1);
        double change = exp(2 * inputs[CELL + FV_CHANGE]);
        trusted += change * chance * chance;
        changed += change;
    }
    return sqrt(trusted / changed);
}

/* A doubtful result is taken only in part, so that a wrong verdict costs little. */
static void temper(FvBlend *blend, double confidence)
{
    float *shares = blend->shares.data;
    for (size_t i = 0; i < fv_pixel_count(blend->shares); i++)
        shares[i] *= (float)pow(fmin(confidence / SURE_FROM, 1), 2);
    blend->freedom = confidence < FREE_FROM
                         ? fmax((FREE_FROM - HELD_UNDER) / (FREE_FROM - confidence), 1)
                         : INFINITY;
}

static double *explain(FvExec *x, const FvCells *cells, const double *inputs)
{
    double *room = fv_report_records(x, "whole", &whole_field, 1, 1);
    if (room)
        memcpy(room, inputs + WHOLE, whole_field.columns * sizeof *inputs);
    fv_report_value(x, "cell_columns", FV_FOUND_INTEGER, cells->columns);
    return fv_report_records(x, "cells", &cell_field, 1, cells->columns * cells->rows);
}

FvJudgment fv_judge(FvExec *x, FvImage image, FvImage restored, const FvShake *shake,
                    const FvSurvey *survey, bool explains)
{
    double inputs[INPUTS] = {0};
    memcpy(inputs + SURVEY, survey->features, sizeof survey->features);
    fv_weigh_psf(x, inputs + PSF, shake->psf, shake->region, survey->stats.contrast);
    fv_weigh_rivals(x, inputs + RIVALS, shake->psf, shake->region, survey->stats.contrast);
    FvCells cells = fv_compare_cells(x, image, restored, shake->psf, shake->gamma, survey->stats);
    if (cells.means)
        fv_weigh_cells(inputs + WHOLE, &cells, 0, FV_MAX(cells.columns, cells.rows));
    double *report = explains ? explain(x, &cells, inputs) : NULL;

    FvImage shape = fv_shape(cells.columns, cells.rows, 1, FV_F32);
    float *trust = fv_host_scratch(x, fv_image_bytes(shape));
    FvJudgment judgment = {1, {fv_planar(shape, trust), 1}, 1};
    if (cells.means && trust) {
        inputs[MEAN_TRUST] = trust_cells(trust, &cells, inputs, report);
        judgment.confidence = fv_model_chance(&fv_better_model, inputs + WHOLE);
        judgment.gentle = fv_model_chance(&fv_gentle_model, inputs + WHOLE);
        temper(&judgment.blend, judgment.confidence);
    }
    return judgment;
}
