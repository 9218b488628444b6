/* A reader's and a writer's functions, carried out in a helper. source.c and sink.c call these in
 * their place, where the source's options have a sandbox. */
#pragma once

#include "codec/format.h"

/* Marks a source as one that a helper decodes. */
bool fv_remote_attach(FvSource *source, FvError *error);
/* Sets what the reader's `open` would. */
bool fv_remote_open(FvSource *source, FvError *error);
/* What decoding it holds beside the pixels and the reader's scratch. */
size_t fv_remote_host_bytes(const FvSource *source);
/* Gives `stored` its pixels, until the source is detached. */
bool fv_remote_decode(FvSource *source, FvError *error);
void fv_remote_detach(FvSource *source);
void fv_remote_close_cursor(FvPageCursor *cursor);

/* As fv_icc_read. It is false after a failure too. */
bool fv_remote_read_profile(const struct FvSandbox *sandbox, FvBytes profile, FvColorModel *model,
                            FvError *error);

/* Memory for the sink's pixels that its helper can read; NULL after a failure. */
void *fv_remote_take_pixels(FvSink *sink, FvError *error);
void fv_remote_drop_pixels(FvSink *sink);
bool fv_remote_encode(FvSink *sink, FvError *error);
