/* NPP's ways to compute each row, on 8 bits. Where it has several, all are here, and the
 * benchmark takes the fastest that gives the right picture. */
#pragma once

#include <nppdefs.h>

/* Rows are gapless. The routines without border control read outside the picture, so there is
 * slack around `src` and `scratch`, and their results are good only away from the edges. */
typedef struct {
    const Npp8u *src, *other; /* the second is the part "other" */
    Npp8u *dst, *scratch;
    NppiSize size, dst_size;
    int step, dst_step;
    int side;               /* of the window */
    const Npp32f *weights;  /* the part "kernel", on the device */
    const Npp32s *integers; /* the same, times `divisor` */
    const Npp8u *mask;      /* the window, all ones */
    int divisor;
    NppStreamContext context;
} NppCall;

typedef struct {
    const char *name;
    NppStatus (*run)(const NppCall *call);
    /* Where the part "kernel" is needed, it gives the window's side. */
    enum { TAKES_NOTHING, TAKES_SIDE, TAKES_KERNEL, TAKES_WIDTH } takes;
    int dst_channels;
    size_t (*scratch_bytes)(const NppCall *c); /* or NULL */
} NppRoutine;

/* For the kernel table, and for the rest of the catalog. Each ends with a NULL name. */
extern const NppRoutine npp_routines[], npp_catalog[];

/* The arguments that most routines begin with, without border control and with it. */
#define PLAIN(c) (c)->src, (c)->step, (c)->dst, (c)->dst_step, (c)->size
#define BORDERED(c) (c)->src, (c)->step, (c)->size, corner, (c)->dst, (c)->dst_step, (c)->size
#define BORDER NPP_BORDER_REPLICATE

static const NppiPoint corner = {0, 0};

static inline NppiSize window(const NppCall *c)
{
    return (NppiSize){c->side, c->side};
}

static inline NppiPoint center(const NppCall *c)
{
    return (NppiPoint){c->side / 2, c->side / 2};
}
