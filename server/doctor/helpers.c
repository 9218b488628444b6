/* Has a helper process decode a file, as a request would. */
#include "codec/codec.h"
#include "codec/sandbox/sandbox.h"
#include "core/clock.h"
#include "server/doctor/checks.h"

enum { PATIENCE_SECONDS = 30 };

static bool decode_one_pixel(FvDevice *device, FvError *error)
{
    static const uint8_t gif[] = "GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff"
                                 ",\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;";
    FvCancelToken cancel = {.deadline = fv_now() + PATIENCE_SECONDS};
    FvHelperPoolOptions pool_options = {.memory = 16 * FV_MIB, .callers = 1};
    FvSandbox sandbox = {fv_helper_pool_start(&pool_options, error), "", &cancel};
    if (!sandbox.helpers)
        return false;
    FvReadOptions options = {.max_pixels = 1, .sandbox = &sandbox};
    FvInput *input = fv_input_open(device, (FvBytes){gif, sizeof gif - 1}, &options, error);
    bool done = input && fv_input_decode(input, &cancel, error);
    fv_input_close(input);
    fv_helper_pool_stop(sandbox.helpers);
    return done;
}

void fv_check_helpers(FvChecks *checks, const FvSettings *settings, FvDevice *device)
{
    FvError error = {0};
    if (!settings->sandbox)
        fv_check_add(checks, "sandbox", FV_CHECK_WARNING,
                     "Remove sandbox = no, unless you trust every file.",
                     "Other libraries' codecs run in the daemon, which cannot stop or bound them.");
    else if (decode_one_pixel(device, &error))
        fv_check_add(checks, "sandbox", FV_CHECK_OK, NULL,
                     "A helper process decoded a file under seccomp and a memory limit");
    else
        fv_check_add(checks, "sandbox", FV_CHECK_WARNING,
                     "Mount /proc, and let the daemon start processes that use seccomp. If you "
                     "trust every file, sandbox = no does without.",
                     "TIFF, WebP, GIF, HEIC, AVIF, SVG and some JPEG files would fail. %s",
                     error.detail);
}
