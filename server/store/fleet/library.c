#include "server/store/fleet/library.h"

#include <dlfcn.h>
#include <string.h>

bool fv_library_load(FvLibrary library, void *functions, FvError *error)
{
    void *handle = dlopen(library.file, RTLD_NOW | RTLD_LOCAL), *found = handle;
    for (int i = 0; found && library.names[i]; i++) {
        found = dlsym(handle, library.names[i]);
        memcpy((char *)functions + i * sizeof found, &found, sizeof found);
    }
    return found || fv_fail(error, FV_UNSUPPORTED,
                            "%s needs %s. Install it, or name its folder in LD_LIBRARY_PATH (%s).",
                            library.needed_for, library.file, dlerror());
}
