/* The size of an SVG file, from its root element alone. */
#pragma once

#include "codec/reader.h"

/* In CSS pixels, which may be fractions. As in a browser, a side that is not given follows from the
 * other and the viewBox, or else is that of 300 by 150. With neither, it is the viewBox's. */
bool fv_svg_size(const FvInput *input, double size[2], FvError *error);
