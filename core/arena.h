/* A job's arena allocator. All of it goes when its scope ends, and each step has a scope of its
 * own, so an operation frees nothing. New images are not cleared. */
#pragma once

#include "core/exec.h"

FV_BEGIN_C

/* A planar image of this shape, type included. Past max-pixels it fails the job. */
FvImage fv_new(FvExec *x, FvImage shape);
/* Planar floats in this shape: what lies between primitives. */
FvImage fv_floats(FvExec *x, FvImage shape);
/* As fv_new, for padded copies and tables, which max-pixels does not limit. */
FvImage fv_workspace(FvExec *x, FvImage shape);

/* The image that a step returns. It is fv_floats, except in the last step, where it may already
 * have the encoder's type and layout: so write each sample once, and never read it. */
FvImage fv_result(FvExec *x, FvImage shape);

/* Zeroed host memory, real in a dry run too. NULL fails the job. */
void *fv_host_scratch(FvExec *x, size_t size);
/* Host memory to download into, not cleared. NULL unless the run is live. */
void *fv_download_buffer(FvExec *x, size_t size);

/* A gapless host image in the back end's memory, for reading only. One from the device's pool must
 * stay until the run ends, and any other until this scope does. */
FvImage fv_upload(FvExec *x, FvImage host);
/* Queues the copy of a gapless image into host memory, which is good after fv_wait. */
void fv_download(FvExec *x, void *host, FvImage image);

typedef struct {
    size_t first_block;
} FvScope;

FvScope fv_scope(FvExec *x);
/* Frees what was made since fv_scope; the second spares what `image` views, and returns it. */
void fv_scope_end(FvExec *x, FvScope scope);
FvImage fv_scope_keep(FvExec *x, FvScope scope, FvImage image);
/* Frees what `image` views ahead of its scope, unless it has references or `survivor` views it too.
 */
void fv_release(FvExec *x, FvImage image, FvImage survivor);
/* Adds so many references to what `image` views, which keep it from fv_release. */
void fv_ref(FvExec *x, FvImage image, int times);
/* Drops one reference, and then does as fv_release. */
void fv_unref(FvExec *x, FvImage image, FvImage survivor);

FV_END_C
