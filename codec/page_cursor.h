/* What reading one page of a file leaves for the next, so that page=all costs in proportion to the
 * file. Without it, each page walks the whole file, and each frame replays those before it. */
#pragma once

#include "core/base.h"

/* Plain numbers, which may be copied to another process. Zero until the file has been walked. */
typedef struct {
    int page_count;
    uint64_t pages_end; /* the offset after an animation's last frame */
    int page;           /* where a reader can resume, */
    uint64_t offset;    /* and the offset of that page or frame */
    double axes_memo[12];
    double memo[8]; /* these two are the reader's own */
} FvPageIndex;

/* Zero at first, and ended by fv_page_cursor_close. */
typedef struct {
    FvPageIndex index;
    void *canvas; /* an animation, as it stands before the frame `index.page` is drawn */
    struct FvShared *shared_file, *shared_canvas; /* where helper processes read the file */
} FvPageCursor;
