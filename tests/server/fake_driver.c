/* The three calls of libcuda that the doctor makes, answered from variables. */
#include <stdlib.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT int cuDriverGetVersion(int *version);
EXPORT int cuInit(unsigned flags);
EXPORT int cuDeviceGetAttribute(int *value, int attribute, int device);

static int variable(const char *name, int otherwise)
{
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

int cuDriverGetVersion(int *version)
{
    *version = variable("FAKE_VERSION", 99000);
    return 0;
}

int cuInit(unsigned flags)
{
    (void)flags;
    return variable("FAKE_INIT_RESULT", 0);
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    enum { COMPUTE_CAPABILITY_MAJOR = 75 };
    int capability = variable("FAKE_CAPABILITY", 90);
    *value = attribute == COMPUTE_CAPABILITY_MAJOR ? capability / 10 : capability % 10;
    return device != 0;
}
