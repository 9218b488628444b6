#include "codec/heif/avif_library.h"

#include "codec/format.h"

FvAvifLibrary fv_avif;

bool fv_avif_load(FvError *error)
{
    static const char *const names[] = {FV_AVIF_FUNCTIONS(FV_FUNCTION_NAME) NULL};
    static FvLazyLibrary library = {.library = {FOVEA_LIBAVIF, "AVIF", names},
                                    .functions = &fv_avif};
    return fv_library_need(&library, error);
}
