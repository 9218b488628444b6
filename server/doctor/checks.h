/* The doctor's findings, and the examinations that make them. */
#pragma once

#include "core/device.h"
#include "server/settings/settings.h"

typedef enum { FV_CHECK_OK, FV_CHECK_WARNING, FV_CHECK_FAILED } FvCheckStatus;

typedef struct {
    const char *name;
    FvCheckStatus status;
    char detail[640];
    const char *fix; /* NULL where all is well, or the detail says it */
} FvCheck;

typedef struct {
    FvCheck items[24 + 3 * FV_MAX_GPUS];
    int count;
} FvChecks;

void fv_check_add(FvChecks *checks, const char *name, FvCheckStatus status, const char *fix,
                  const char *format, ...) FV_PRINTF(5);

/* Finds out why the CUDA back end gave this error. The name of the check is the diagnosis. */
void fv_diagnose_gpu(FvChecks *checks, FvCheckStatus status, const FvSettings *settings,
                     const FvError *error);

/* For settings with a broker. It writes nothing there, and one small file to the bucket. */
void fv_check_fleet(FvChecks *checks, const FvSettings *settings);

/* Runs a job, and compares it with the same on `reference` unless that is NULL. */
void fv_try_job(FvChecks *checks, FvDevice *device, FvDevice *reference);
void fv_check_helpers(FvChecks *checks, const FvSettings *settings, FvDevice *device);
void fv_measure_bus(FvChecks *checks, FvDevice *device);
