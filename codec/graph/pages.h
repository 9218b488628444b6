/* A text file as pages of whole lines. One that is gzip or UTF-16 is unwrapped a page at a time, so
 * its text is never held whole. It belongs to one thread. */
#pragma once

#include "core/error.h"

#define FV_LONGEST_PAGE (64 * FV_MIB)
#define FV_UNWRAPPED_PAGE (4 * FV_MIB) /* all the memory that it takes, nearly */

typedef struct FvPages FvPages;

/* The file stays the caller's. gzip may expand to `max_unzipped` bytes. */
FvPages *fv_pages_open(FvBytes file, size_t max_unzipped, FvError *error);
void fv_pages_close(FvPages *pages); /* takes NULL */

/* Valid until the next call. Empty at the end, and after a failure. */
FvBytes fv_pages_next(FvPages *pages, FvError *error);
/* What ends a line, once a page is read: LF, unless the file has only CR. */
uint8_t fv_pages_newline(const FvPages *pages);
