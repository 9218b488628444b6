/* Placing an image on a larger canvas. */
#pragma once

#include "ops/op.h"

/* A step's result of this size, with `image` at (left, top), which must fit, and the parameter
 * `background` around it. It gains the colors or the alpha that the background needs. Without one,
 * an image with alpha gets clear, any other image white, and labels, signals and quantities 0.
 */
FvImage fv_on_canvas(FvExec *x, FvImage image, FvRectangle canvas, FvList background);
/* That background as a pixel with straight alpha or none. */
FvPixel fv_background_pixel(FvProgram *p, FvList background, FvImage image);

/* Where something lies within something larger, as in a grid of three by three. */
#define FV_GRAVITY_NAMES \
    "northwest", "north", "northeast", "west", "center", "east", "southwest", "south", "southeast"
extern const char *const fv_gravity_names[];
enum { FV_NORTHWEST = 0, FV_CENTER = 4, FV_SOUTH = 7, FV_GRAVITIES = 9 };

/* The share of the spare room that lies to the left, or above: 0, 0.5 or 1. */
double fv_gravity_x(int gravity);
double fv_gravity_y(int gravity);
/* The pixels that lie there, of so many to spare, with a margin at either end. */
int fv_gravity_offset(double share, int room, int margin);
