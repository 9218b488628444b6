/* Work on the letters that name a stack's axes. */
#pragma once

#include "core/description.h"

#include <string.h>

enum { FV_MAX_AXES = sizeof(FvAxes) - 1 };

static inline int fv_axis_count(FvAxes axes)
{
    return (int)strlen(axes.letters);
}

/* A plain image has no axes. */
static inline bool fv_is_stack(FvAxes axes)
{
    return axes.letters[0] != 0;
}

/* -1 where it is absent. */
static inline int fv_axis_index(FvAxes axes, char axis)
{
    const char *at = strchr(axes.letters, axis);
    return at ? (int)(at - axes.letters) : -1;
}

static inline bool fv_has_axis(FvAxes axes, char axis)
{
    return fv_axis_index(axes, axis) >= 0;
}

/* Each letter once, from t, z, c, y and x. It holds for bytes that nobody has checked. */
static inline bool fv_axes_are_valid(FvAxes axes)
{
    bool valid = axes.letters[FV_MAX_AXES] == 0;
    for (int i = 0; valid && axes.letters[i]; i++)
        valid = strchr("tzcyx", axes.letters[i]) && fv_axis_index(axes, axes.letters[i]) == i;
    return valid;
}

/* With the axis last, unless it is there already. */
static inline FvAxes fv_with_axis(FvAxes axes, char axis)
{
    int count = fv_axis_count(axes);
    if (!fv_has_axis(axes, axis) && count < FV_MAX_AXES) {
        axes.letters[count] = axis;
        axes.letters[count + 1] = 0;
    }
    return axes;
}

static inline FvAxes fv_without_axis(FvAxes axes, char axis)
{
    FvAxes rest = {""};
    for (const char *letter = axes.letters; *letter; letter++)
        if (*letter != axis)
            rest = fv_with_axis(rest, *letter);
    return rest;
}
