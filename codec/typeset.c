#include "codec/typeset.h"

#include "codec/sandbox/pool.h"

#include <string.h>

#define PANGO_BYTES (64 * FV_MIB) /* for fonts' tables, outlines and threads */

bool fv_typeset_here(const FvTextSpec *spec, bool needs_pixels, FvBuffer *room, FvError *error)
{
#ifdef FOVEA_LIBRSVG
    return fv_pango_typeset(spec, needs_pixels, room, error);
#else
    (void)spec, (void)needs_pixels, (void)room;
    return fv_fail(error, FV_UNSUPPORTED,
                   "This daemon was built without Pango and librsvg, which text needs. Build it "
                   "again with scripts/run, which installs them.");
#endif
}

/* In the helper, and in the daemon. */
size_t fv_typeset_bytes(FvImage mask)
{
    return 4 * fv_pixel_count(mask);
}

static bool typeset_in_helper(const FvSandbox *sandbox, const FvTextSpec *spec, bool needs_pixels,
                              FvBuffer *room, FvError *error)
{
    FvImage most = fv_shape(spec->max_width, needs_pixels ? spec->max_height : 0, 1, FV_U8);
    FvHelperCall call = {.title = "text",
                         .role = "renderer",
                         .call.kind = needs_pixels ? FV_CALL_DRAW_TEXT : FV_CALL_MEASURE_TEXT,
                         .payload = {(const uint8_t *)spec, sizeof *spec},
                         .allowance = PANGO_BYTES + fv_typeset_bytes(most) +
                                      fv_helper_pool_headroom(sandbox->helpers),
                         .answer_payload = room,
                         .max_answer_payload = sizeof(FvMaskSize) + fv_pixel_count(most)};
    FvHelper *helper = fv_helper_borrow(sandbox, FV_FORMAT_SVG, 0, 0, error);
    return helper && fv_helper_use(sandbox, helper, &call, 0, error);
}

FvImage fv_typeset(const FvSandbox *sandbox, const FvTextSpec *spec, bool needs_pixels,
                   FvBuffer *room, FvError *error)
{
    room->size = 0;
    if (!(sandbox ? typeset_in_helper(sandbox, spec, needs_pixels, room, error)
                  : fv_typeset_here(spec, needs_pixels, room, error)))
        return (FvImage){0};
    FvMaskSize size = {0};
    if (room->size >= sizeof size)
        memcpy(&size, room->data, sizeof size);
    FvImage mask = fv_shape(size.width, size.height, 1, FV_U8);
    if (size.width >= 1 && size.width <= spec->max_width && size.height >= 1 &&
        size.height <= spec->max_height &&
        room->size == sizeof size + (needs_pixels ? fv_pixel_count(mask) : 0))
        return fv_planar(mask, needs_pixels ? room->data + sizeof size : NULL);
    fv_fail(error, FV_UNUSABLE, "The text renderer gave an impossible answer. Try another text.");
    return (FvImage){0};
}
