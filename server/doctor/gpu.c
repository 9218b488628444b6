/* Looks at the machine from the bus upward, for the first thing that keeps CUDA from working. */
#include "server/common/files.h"
#include "server/doctor/checks.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NVIDIA_VENDOR = 0x10de, DISPLAY_CLASS = 0x03, OLDEST_CAPABILITY = 75 };
enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76, CUDA_ERROR_NO_DEVICE = 100 };

/* What libcuda says. The daemon does not link it, so it can ask where there is none. */
typedef struct {
    bool loads;
    int version;     /* of CUDA, as 13000 */
    int init_result; /* 0 if it works */
    int capability;  /* as 90; 0 if there is no such GPU */
} Driver;

typedef struct {
    char text[PATH_MAX];
} Path;

/* Tests describe a machine in the folder that this variable names. */
static const char *root(void)
{
    const char *folder = getenv("FOVEA_DOCTOR_ROOT");
    return folder ? folder : "";
}

static Path rooted(const char *path)
{
    Path result;
    snprintf(result.text, sizeof result.text, "%s%s", root(), path);
    return result;
}

static bool exists(const char *path)
{
    return access(rooted(path).text, F_OK) == 0;
}

static long number_in(const char *folder, const char *name)
{
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    char *text = fv_read_text_file(path.text, &(FvError){0});
    long number = text ? strtol(text, NULL, 16) : 0;
    free(text);
    return number;
}

static bool bus_has_gpu(void)
{
    glob_t devices = {0};
    bool found = false;
    glob(rooted("/sys/bus/pci/devices/*").text, 0, NULL, &devices);
    for (size_t i = 0; i < devices.gl_pathc; i++)
        found |= number_in(devices.gl_pathv[i], "vendor") == NVIDIA_VENDOR &&
                 number_in(devices.gl_pathv[i], "class") >> 16 == DISPLAY_CLASS;
    globfree(&devices);
    return found;
}

static Driver ask_driver(int gpu)
{
    void *library = dlopen(*root() ? rooted("/libcuda.so.1").text : "libcuda.so.1", RTLD_NOW);
    if (!library)
        return (Driver){0};
    int (*get_version)(int *) = (int (*)(int *))dlsym(library, "cuDriverGetVersion");
    int (*init)(unsigned) = (int (*)(unsigned))dlsym(library, "cuInit");
    int (*get)(int *, int, int) = (int (*)(int *, int, int))dlsym(library, "cuDeviceGetAttribute");
    Driver driver = {.loads = get_version && init && get};
    if (!driver.loads)
        return driver;
    int major, minor;
    get_version(&driver.version);
    driver.init_result = init(0);
    if (driver.init_result == 0 && get(&major, ATTRIBUTE_MAJOR, gpu) == 0 &&
        get(&minor, ATTRIBUTE_MINOR, gpu) == 0)
        driver.capability = 10 * major + minor;
    return driver;
}

/* Each of these adds a check and returns true if it finds the fault. */

static bool diagnose_absence(FvChecks *checks, FvCheckStatus status)
{
    bool has_module = exists("/proc/driver/nvidia/version");
    bool in_container = exists("/.dockerenv") || exists("/run/.containerenv") ||
                        exists("/var/run/secrets/kubernetes.io");
    if (!has_module && !bus_has_gpu())
        fv_check_add(checks, "no-card", status,
                     "Use a machine that has one, or pass it through to this virtual machine. Or "
                     "set backend to cpu.",
                     "No NVIDIA GPU is to be seen.");
    else if (in_container && !exists("/dev/nvidiactl"))
        fv_check_add(checks, "container", status,
                     "Install the NVIDIA Container Toolkit on the host, and start the container "
                     "with --gpus all.",
                     "The host has an NVIDIA GPU, but this container was not given it.");
    else if (!has_module)
        fv_check_add(checks, "no-driver", status,
                     "Install NVIDIA's driver (not nouveau) and reboot. With Secure Boot its "
                     "module must be signed.",
                     "There is an NVIDIA GPU, but its kernel driver is not loaded.");
    else
        return false;
    return true;
}

static bool diagnose_nodes(FvChecks *checks, FvCheckStatus status)
{
    static const char *const nodes[] = {"/dev/nvidiactl", "/dev/nvidia-uvm"};
    for (int i = 0; i < FV_COUNT(nodes); i++) {
        int node = open(rooted(nodes[i]).text, O_RDWR | O_CLOEXEC);
        if (node >= 0) {
            close(node);
            continue;
        }
        fv_check_add(checks, "device-nodes", status,
                     errno == ENOENT
                         ? "Run `nvidia-modprobe -u -c 0` as root, as fovead-nvidia.service does."
                         : "Add this user to the node's group. Under systemd, see DeviceAllow= and "
                           "SupplementaryGroups=.",
                     "Cannot open %s: %s.", nodes[i], strerror(errno));
        return true;
    }
    return false;
}

static bool diagnose_driver(FvChecks *checks, FvCheckStatus status, Driver driver)
{
    if (!driver.loads)
        fv_check_add(
            checks, "no-libcuda", status,
            "Install the driver's CUDA library: libcuda1 on Debian, libnvidia-compute on Ubuntu.",
            "The kernel driver is loaded, but libcuda.so.1 is not to be found.");
    else if (driver.version / 1000 < FOVEA_CUDA_MAJOR)
        fv_check_add(checks, "old-driver", status,
                     "Upgrade the driver: CUDA 13 needs 580 or later, and CUDA 12 needs 525.",
                     "The driver is for CUDA %d.%d, and this build needs CUDA %d.",
                     driver.version / 1000, driver.version % 1000 / 10, FOVEA_CUDA_MAJOR);
    else if (driver.init_result != 0)
        fv_check_add(
            checks, "driver", status,
            driver.init_result == CUDA_ERROR_NO_DEVICE
                ? "See that CUDA_VISIBLE_DEVICES hides no GPU, and that /dev/nvidia0 may be "
                  "opened."
                : "Reboot if the driver was upgraded while it ran. Else see nvidia-smi and dmesg.",
            "The driver does not start: CUDA error %d.", driver.init_result);
    else if (driver.capability > 0 && driver.capability < OLDEST_CAPABILITY)
        fv_check_add(checks, "old-card", status,
                     "Use a Turing GPU (T4, RTX 20) or a later one, or set backend to cpu.",
                     "The GPU has compute capability %d.%d, and 7.5 is needed.",
                     driver.capability / 10, driver.capability % 10);
    else
        return false;
    return true;
}

void fv_diagnose_gpu(FvChecks *checks, FvCheckStatus status, const FvSettings *settings,
                     const FvError *error)
{
    Driver driver = ask_driver(settings->gpu.ordinals[0]);
    bool starts = driver.loads && driver.init_result == 0; /* under WSL, with none of the files */
    if ((!starts && (diagnose_absence(checks, status) || diagnose_nodes(checks, status))) ||
        diagnose_driver(checks, status, driver))
        return;
    fv_check_add(checks, "cuda-module", status, NULL,
                 "The driver is well, but the CUDA back end does not open: %s", error->detail);
}
