/* Decodes an opaque HEIC image in 4:2:0 on the back end's video engines. */
#pragma once

#include "codec/reader.h"

/* `coded_at` only says that the image has no alpha. */
extern const FvFastPath fv_heic_fast_path;
