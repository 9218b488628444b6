/* Runs a primitive on random views, and holds the result against a definition in doubles. */
#pragma once

#include "cpu/runtime/cpu.h"
#include "tests/core/unit.h"

extern FvStream *stream;

/* Calls `check` with each index under `count`, for each instruction set. Images last for one call.
 */
void run_cases(int count, void (*check)(int index));

/* Runs a primitive on one thread and then on three, and requires the same bits of both. */
#define RUN(primitive, dst, ...)                    \
    for (int run = 0; prepare_run(dst, run); run++) \
    PRIMITIVES->primitive(stream, dst, __VA_ARGS__)
#define PRIMITIVES (stream->device->backend->run)
bool prepare_run(FvImage dst, int run);

#define PICK(...) ((const int[]){__VA_ARGS__}[random_below(FV_COUNT(((const int[]){__VA_ARGS__})))])
double random_between(double low, double high);
FvBorder any_border(void);
/* Mostly small, often one wide or high, and now and then of many tiles. Of a type that is read. */
FvImage any_shape(void);

/* These are full of noise. The last is planar or interleaved, and may be cropped, flipped or
 * turned. */
FvImage planar_image(FvImage shape);
FvImage interleaved_image(FvImage shape);
FvImage any_view(FvImage shape);
/* In any type that is written, most often the one that keeps what `shape` holds. */
FvImage any_output(FvImage shape);
/* Makes about one in `n` samples of a float image NaN or infinite. */
void sprinkle_non_finite(FvImage image, int n);

void *address_of(FvImage image, int x, int y, int c);
double sample_at(FvImage image, int x, int y, int c);
double continued_at(FvImage image, int x, int y, int c, FvBorder border);
void set_sample(FvImage image, int x, int y, int c, double value);

typedef double Definition(const void *arguments, int x, int y, int c);

/* Also requires that nothing around the view has changed. A definition that costs many `terms` is
 * held at the corners and at random points only. */
void expect(FvImage dst, Definition *definition, const void *arguments, double tolerance,
            double terms);
