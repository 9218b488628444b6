/* The CPU back end, or the module that $SCRIPTED_BASE names, in which `box` of certain radii waits
 * or fails. With it a test can hold jobs for just as long as it likes, and meet faults that a
 * healthy machine never has. */
#include "backend/open.h"
#include "cpu/runtime/cpu.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HOLD = 101, LOSE_DEVICE, RUN_OUT_OF_MEMORY, CRASH, WRITE_ASTRAY };

static const FvBackend *base;
static FvBackend scripted;
static FvPrimitives primitives;

/* Until the file that $SCRIPTED_GATE names exists. */
static void hold(FvStream *s)
{
    const char *gate = getenv("SCRIPTED_GATE");
    fputs("scripted: holding\n", stderr);
    while (gate && access(gate, F_OK) != 0 && fv_stream_alive(s))
        usleep(2000);
}

static void box(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border)
{
    if (radius_x == HOLD)
        hold(s);
    else if (radius_x == LOSE_DEVICE)
        fv_fail(s->error, FV_DEVICE_LOST, "The script lost the device.");
    else if (radius_x == RUN_OUT_OF_MEMORY)
        fv_fail(s->error, FV_OUT_OF_MEMORY, "The script ran out of memory.");
    else if (radius_x == CRASH)
        raise(SIGKILL);
    else if (radius_x == WRITE_ASTRAY)
        dst.data = (void *)256;
    if (getenv("SCRIPTED_WRONG"))
        radius_x++;
    if (fv_stream_alive(s))
        base->run->filters.box(s, dst, src, radius_x, radius_y, border);
}

/* As a driver can, at "open" or at "warm-up". */
static void hang_if_told(const char *where)
{
    const char *told = getenv("SCRIPTED_HANG");
    if (!told || strcmp(told, where) != 0)
        return;
    fputs("scripted: hanging\n", stderr);
    for (;;)
        pause();
}

static void warm_up(FvDevice *device)
{
    hang_if_told("warm-up");
    if (base->warm_up)
        base->warm_up(device);
}

static FvDevice *open_device(const FvDeviceOptions *options, FvError *error)
{
    hang_if_told("open");
    FvDevice *device = base->open(options, error);
    if (device)
        device->backend = &scripted;
    return device;
}

__attribute__((visibility("default"))) FvBackendEntry fv_backend_entry;

const FvBackend *fv_backend_entry(void)
{
    const char *module = getenv("SCRIPTED_BASE");
    base = module ? fv_backend_load(module, &(FvError){0}) : fv_cpu_backend();
    if (!base)
        abort();
    scripted = *base;
    scripted.name = "scripted";
    scripted.work_per_second = 1e7; /* so that only tiny pictures make short jobs */
    scripted.open = open_device;
    scripted.warm_up = warm_up;
    primitives = *base->run;
    primitives.filters.box = box;
    scripted.run = &primitives;
    return &scripted;
}
