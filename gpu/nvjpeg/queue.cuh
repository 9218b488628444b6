/* Decoding as a stage of its own, one for each card. The hardware spreads only a batch over its
 * engines, so a thread takes all that waits, across requests, and never waits for more. Two threads
 * take turns, so that one batch is prepared while the other decodes. Without hardware, more threads
 * take one picture each. Any thread may call it. */
#pragma once

#include "gpu/nvjpeg/library.cuh"

JpegQueue *jpeg_queue_start(GpuDevice *device); /* NULL where it cannot */
void jpeg_queue_stop(JpegQueue *queue);         /* takes NULL */

/* As core/jpeg_stages.h describes them. */
FvJpegTicket *jpeg_submit(FvDevice *device, FvBytes file, FvImage shape);
void jpeg_notify(FvJpegTicket *ticket, void (*ready)(void *context), void *context);
bool jpeg_collect(FvStream *s, FvImage dst, FvJpegTicket *ticket);
void jpeg_discard(FvJpegTicket *ticket);
