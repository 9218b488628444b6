/* A reader's and a writer's functions, carried out in a helper. input.c and sink.c call these in
 * their place, where the input's options have a sandbox. */
#pragma once

#include "codec/format.h"

/* Marks an input as one that a helper decodes. */
bool fv_remote_attach(FvInput *input, FvError *error);
/* Sets what the reader's `open` would. */
bool fv_remote_open(FvInput *input, FvError *error);
/* What decoding it holds beside the pixels and the reader's scratch. */
size_t fv_remote_host_bytes(const FvInput *input);
/* Gives `stored` its pixels, until the input is detached. */
bool fv_remote_decode(FvInput *input, FvError *error);
void fv_remote_detach(FvInput *input);
void fv_remote_close_cursor(FvPageCursor *cursor);

/* As fv_icc_read. It is false after a failure too. */
bool fv_remote_read_profile(const struct FvSandbox *sandbox, FvBytes profile, FvColorModel *model,
                            FvError *error);

/* Memory for the sink's pixels that its helper can read; NULL after a failure. */
void *fv_remote_take_pixels(FvSink *sink, FvError *error);
void fv_remote_drop_pixels(FvSink *sink);
bool fv_remote_encode(FvSink *sink, FvError *error);
