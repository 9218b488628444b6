/* Finding and opening a back end. */
#pragma once

#include "backend/backend.h"

FV_BEGIN_C

/* Loads a back end from a module, for good. NULL, with the loader's reason, where it cannot. */
const FvBackend *fv_backend_load(const char *path, FvError *error);

/* `idle_limit` is how much unused host memory the device's pool keeps for later jobs. */
FvDevice *fv_device_open(const FvBackend *backend, const FvDeviceOptions *options,
                         size_t idle_limit, FvError *error);
/* Another GPU, which shares the host pool of `first`. Close it before that one. */
FvDevice *fv_device_open_beside(FvDevice *first, const FvDeviceOptions *options, FvError *error);
void fv_device_close(FvDevice *device);

FV_END_C
