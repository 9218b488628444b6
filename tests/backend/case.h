/* One call of one primitive, made three times: on the reference, and twice on the module.
 *
 *     FvImage src = add_input(c, "src", shape, PLANAR), dst = add_output(c, "dst", shape, PLANAR);
 *     while (next_run(c))
 *         CALL(c, filters, box, on_device(c, dst), on_device(c, src), 1, 1, FV_BORDER_ZERO);
 *     expect(c, dst, (Tolerance){0});
 *
 * Every run checks that nothing but its outputs' samples changed, and that it took no more scratch
 * than a dry run books for it. All on one thread. */
#pragma once

#include "backend/primitives.h"

enum { REFERENCE_RUN, MODULE_RUN, REPEATED_RUN, RUN_COUNT };
enum { MAX_ARRAYS = FV_MAP_INPUTS + 1 };

/* A CUDA grid is at most 65,535 high: the last two have more rows than that, and more tiles. */
typedef enum { QUICK, FULL, FULL_HD, LONG_ROW, MANY_ROWS, MANY_TILES } Scale;

typedef enum {
    PLANAR,
    INTERLEAVED,
    SOME_PLANES, /* channels of a larger planar image */
    ANY_VIEW,    /* cropped, flipped or transposed at random; an input may be broadcast */
} Layout;

typedef enum {
    INPUT,
    OUTPUT,
    IN_PLACE,
    SCRATCHED, /* an input that the primitive may destroy */
} Role;

/* An allocation, and the view of it that the primitive gets. */
typedef struct {
    const char *name;
    Role role;
    FvImage view; /* into `before` */
    size_t size;
    uint8_t *before;
    uint8_t *on_device;          /* in the memory of the present run's back end */
    uint8_t *results[RUN_COUNT]; /* the view's samples, planar */
} Array;

/* How near the module came, over all the cases of a primitive. */
typedef struct {
    double worst; /* float error, as a share of the tolerance */
    size_t bytes, bytes_off_by_one;
    double scratch; /* the most that a run took, as a share of what was booked */
} Closeness;

typedef struct {
    int index;
    Scale scale;
    uint64_t random;
    FvStream *reference, *module;
    FvStream *repeated; /* for the module's second run */
    Closeness *closeness;

    /* The present run. */
    const FvPrimitives *run;
    FvStream *stream;
    int runs_begun;
    FvExec dry; /* on the same device, for the wrapper to book the call in */

    Array arrays[MAX_ARRAYS];
    int array_count;
    char notes[16384];
    FvError failure; /* the first thing that was wrong */
    bool device_lost;
} Case;

/* Each returns a view in host memory. All but an output hold noise, which the caller may change. */
FvImage add_array(Case *c, const char *name, FvImage shape, Layout layout, Role role);
FvImage add_input(Case *c, const char *name, FvImage shape, Layout layout);
FvImage add_output(Case *c, const char *name, FvImage shape, Layout layout);
Array *array_of(Case *c, FvImage view);

/* Adds to what is printed if the case fails. */
void note(Case *c, const char *format, ...) FV_PRINTF(2);

/* Ends the present run and begins the next. False after the last, or after a failure. */
bool next_run(Case *c);
/* The same view in the present run's memory. */
FvImage on_device(Case *c, FvImage view);

/* Calls a primitive, and books it through its wrapper, which takes the same arguments. */
#define CALL(c, family, name, ...) \
    ((c)->run->family.name((c)->stream, __VA_ARGS__), fv_##name(&(c)->dry, __VA_ARGS__))

/* For a filter whose wrapper may transpose or shorten the call: books it just as it is made. */
#define CALL_FILTER(c, name, dst, src, width, height, ...)                                   \
    ((c)->run->filters.name((c)->stream, on_device(c, dst), on_device(c, src), __VA_ARGS__), \
     fv_enqueue(&(c)->dry, 0,                                                                \
                (c)->run->scratch(&(FvCall){FV_CALL_##name, dst, src, width, height, false})))

void end_case(Case *c);

/* Zero-initialized, it asks for equal values. NaN equals NaN. */
typedef struct {
    double absolute, relative; /* of float outputs */
    int levels;                /* of integer outputs */
    bool same_bits;
    /* Says whether a value that differs from the reference's is right all the same. */
    bool (*allows)(const void *context, int x, int y, int channel, double value);
    const void *context;
} Tolerance;

/* Holds the module's output against the reference's, and its two runs against each other. */
void expect(Case *c, FvImage dst, Tolerance tolerance);

/* For a float result that is a sum of `terms` products whose sizes add up to `magnitude`. */
Tolerance sum_tolerance(double terms, double magnitude);
/* For samples that are only picked and converted. */
Tolerance copy_tolerance(FvType from, FvType to);
