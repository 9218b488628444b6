#include "ops/deblur/confidence.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/deblur/cell_evidence.h"
#include "ops/deblur/model.h"
#include "ops/deblur/psf_evidence.h"

#include <string.h>

/* As features: up to 1.3 times as long as wide, and two thirds like itself when turned over. */
#define ROUND_UNDER (-1.0)

#define FULL_TRUST 0.85 /* the model never gives all, and a trace of the blur would stay */

/* The limit on the change, as RMS over the contrast, and how it grows with the odds. */
#define HARMLESS_CHANGE 0.008
#define FREEING_ODDS 1.3
#define FREEING_POWER 4

/* The models' inputs lie in one row, since the two share the middle part. */
enum {
    CELL,
    AROUND = CELL + FV_CELL_FEATURES,
    WHOLE = AROUND + FV_CELL_FEATURES, /* where the second model's begin */
    PSF = WHOLE + FV_CELL_FEATURES,
    SURVEY = PSF + FV_PSF_FEATURES, /* where the first's end */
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
        trust[i] = (float)fv_model_chance(&fv_trust_model, inputs);
        double change = exp(2 * inputs[CELL + FV_CHANGE]);
        trusted += change * trust[i] * trust[i];
        changed += change;
    }
    return sqrt(trusted / changed);
}

/* Such a blur is a lens's, an enlargement's or the subject's own, and no shake. */
static bool is_round(const double *psf_features)
{
    return psf_features[FV_PSF_ELONGATION] < ROUND_UNDER &&
           psf_features[FV_PSF_LOPSIDEDNESS] < ROUND_UNDER;
}

/* A doubtful result may change the image only a little, so that a wrong verdict costs little. */
static void temper(float *trust, int count, double confidence, double change)
{
    double odds = confidence / fmax(1 - confidence, 1e-6);
    double allowed =
        fmax(HARMLESS_CHANGE * pow(odds / FREEING_ODDS, FREEING_POWER), HARMLESS_CHANGE);
    for (int i = 0; i < count; i++)
        trust[i] = (float)(fmin(trust[i] / FULL_TRUST, 1) * fmin(allowed / change, 1));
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
    FvCells cells = fv_compare_cells(x, image, restored, shake->psf, survey->stats);
    if (cells.means)
        fv_weigh_cells(inputs + WHOLE, &cells, 0, FV_MAX(cells.columns, cells.rows));
    double *report = explains ? explain(x, &cells, inputs) : NULL;

    FvImage shape = fv_shape(cells.columns, cells.rows, 1, FV_F32);
    float *trust = fv_host_scratch(x, fv_image_bytes(shape));
    FvJudgment judgment = {1, fv_planar(shape, trust)};
    if (cells.means && trust) {
        inputs[MEAN_TRUST] = trust_cells(trust, &cells, inputs, report);
        judgment.confidence =
            is_round(inputs + PSF) ? 0 : fv_model_chance(&fv_better_model, inputs + WHOLE);
        temper(trust, cells.columns * cells.rows, judgment.confidence,
               inputs[MEAN_TRUST] * exp(inputs[WHOLE + FV_CHANGE]));
    }
    return judgment;
}

FvImage fv_blend_trusted(FvExec *x, FvImage dst, FvImage image, FvImage restored, FvImage trust)
{
    FvImage shares = fv_floats(x, fv_shape(image.width, image.height, 1, FV_F32));
    fv_resize_into(x, shares, fv_upload(x, trust), FV_FILTER_LINEAR);
    for (int first = 0; first < image.channels; first += FV_CHANNEL_GROUP) {
        FvProgram *p = fv_program(x);
        FvImage before = fv_channel_group(image, first);
        FvPixel pixel = fv_load(p, fv_channel_group(restored, first));
        for (int c = 0; c < before.channels; c++)
            pixel.at[c] = fv_lerp(p, fv_finite_or(p, fv_sample(p, before, c), pixel.at[c]),
                                  pixel.at[c], fv_sample(p, shares, 0));
        fv_map(p, fv_channel_group(dst, first), pixel);
    }
    return dst;
}
