/* The masks of a job's `text` steps. Dry runs measure them and the decoding stage draws them, so a
 * lane waits for a helper only where it finds another size than was planned, as after trim. */
#pragma once

#include "core/typeset.h"
#include "server/stages/job.h"

/* An FvTypesetter's `draw`, whose context is the job. */
FvImage fv_texts_mask(void *context, const FvTextSpec *spec, bool needs_pixels, FvError *error);
size_t fv_texts_host_bytes(const FvJob *job);
bool fv_texts_draw(FvJob *job);
void fv_texts_free(FvJob *job);
