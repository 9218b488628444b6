/* The masks of a job's `text` steps. Dry runs measure them and the decoding stage draws them, so a
 * lane waits for a helper only where it finds another size than was planned, as after trim. */
#pragma once

#include "core/typeset.h"
#include "server/stages/job.h"

FvTypesetter fv_texts_typesetter(FvJob *job);
size_t fv_texts_host_bytes(const FvJob *job);
bool fv_texts_draw(FvJob *job);
void fv_texts_free(FvJob *job);
