#include "core/library.h"

#include <dlfcn.h>
#include <pthread.h>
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

bool fv_library_need(FvLazyLibrary *lazy, FvError *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!lazy->was_tried && fv_library_load(lazy->library, lazy->functions, &lazy->error) &&
        lazy->prepare)
        lazy->prepare();
    lazy->was_tried = true;
    pthread_mutex_unlock(&lock);
    return !fv_failed(&lazy->error) || fv_fail(error, lazy->error.status, "%s", lazy->error.detail);
}
