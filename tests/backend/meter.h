/* Counts the memory that a device's streams take. One device at a time, on one thread. */
#pragma once

#include "core/device.h"

typedef struct {
    size_t now, peak;
} Usage;

void start_meter(FvDevice *device);
Usage stop_meter(FvDevice *device);
