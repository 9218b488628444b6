/* Chooses and opens the back end that the settings ask for. */
#pragma once

#include "backend/backend.h"
#include "server/settings/settings.h"

/* The first two change the environment, so call them before other threads start. With `auto`,
 * `fallback` tells why the CPU was taken. */
FvDevice *fv_open_chosen_device(const FvSettings *settings, FvError *fallback, FvError *error);
FvDevice *fv_open_cuda_device(const FvSettings *settings, FvError *error);
FvDevice *fv_open_cpu_device(const FvSettings *settings, FvError *error);

/* Those open the first GPU only. This lists it and the others, with a count of at least 1. */
FvGpuList fv_gpus_to_use(const FvSettings *settings, FvDevice *first);
/* Close it before the first. */
FvDevice *fv_open_extra_gpu(const FvSettings *settings, FvDevice *first, int ordinal,
                            FvError *error);

FvDeviceInfo fv_device_info(FvDevice *device);
