/* An operation is one row of data and one function. Parsing, range checks, error texts, /v1/ops
 * and the generic tests all come from that row. ops/linear/unsharp.c is a short example.
 *
 * Rows are constant, and any thread may read them. An operation runs on the thread that owns its
 * FvExec, twice for each job: dry, to count memory and find errors, then for real. */
#pragma once

#include "backend/primitives.h"

#include <limits.h>

typedef enum {
    FV_PARAM_REAL,    /* a double */
    FV_PARAM_INTEGER, /* an int */
    FV_PARAM_FLAG,    /* a bool */
    FV_PARAM_CHOICE,  /* an enum, by its index in `choices` */
    FV_PARAM_LIST,    /* an FvList, written 1:2:3 */
    FV_PARAM_IMAGE,   /* an FvImage; its text names a part of the request */
    FV_PARAM_TEXT,    /* an FvText, of at most `max` bytes */
} FvParamType;

typedef enum {
    FV_HAS_DEFAULT,
    FV_OPTIONAL, /* the operation decides what its absence means */
    FV_REQUIRED,
} FvPresence;

/* How a parameter relates to the samples of the step's input. */
typedef enum {
    FV_PLAIN,     /* not at all. An image, such as a mask, is taken as it is stored, from 0 to 1 */
    FV_LEVEL,     /* a number in the samples' units, whose default is a share of white */
    FV_TONE,      /* the same, but measured from black, which for a quantity need not be 0 */
    FV_OPERAND,   /* an image of numbers, which samples=raw reads as counts */
    FV_WEIGHTS,   /* the same, but the result does not take on its units */
    FV_SHOWN,     /* an image or a color that is seen with the input: it gets the same white, and
                     is brought into the same color space, unless the step only measures */
    FV_BACKDROP,  /* a plain image that the step draws on, and whose color space the result has */
    FV_LENGTH,    /* not at all: an integer number of pixels, which dpr multiplies */
    FV_FREQUENCY, /* not at all: cycles a sample, which the user may give in hertz; see FV_UNIT */
} FvRole;

typedef struct {
    const char *name, *help;
    FvParamType type;
    FvPresence presence;
    size_t offset;              /* of its field in the operation's struct of arguments */
    double preset;              /* the default: a number, 0 or 1, or the index of a choice */
    double min, max;            /* of a number, or of each in a list */
    const char *const *choices; /* ends with NULL */
    FvRole role;
} FvParam;

enum { FV_MAX_LIST = 4096 };

/* The bound of a parameter that is a sample's value or a weight, which floats leave open. */
#define FV_MAX_VALUE 1e9

typedef struct {
    const double *values;
    int count;
} FvList;

/* Of a list that has one number for all colors, or one for each. */
static inline double fv_list_value(FvList list, int color, double if_absent)
{
    return list.count ? list.values[FV_MIN(color, list.count - 1)] : if_absent;
}

typedef struct {
    const char *string;                    /* valid UTF-8, or NULL where it is left out */
    const struct FvTypesetter *typesetter; /* the run's, or NULL; core/typeset.h has it */
} FvText;

static inline bool fv_is_color(const FvParam *param)
{
    return param->type == FV_PARAM_LIST && param->role == FV_SHOWN;
}

/* What an optional parameter's field holds when it is left out, or written as `auto`: NaN, or
 * FV_ABSENT for an integer or a choice, an empty list, an image of no channels. */
enum { FV_ABSENT = INT_MIN };

/* clang-format off */
#define fv_given(field)                \
    _Generic((field),                  \
             double: fv_real_given,    \
             FvList: fv_list_given,    \
             FvImage: fv_image_given,  \
             default: fv_integer_given)(field)
/* clang-format on */

static inline bool fv_real_given(double value)
{
    return !isnan(value);
}

static inline bool fv_integer_given(int value)
{
    return value != FV_ABSENT;
}

static inline bool fv_list_given(FvList list)
{
    return list.count > 0;
}

static inline bool fv_image_given(FvImage image)
{
    return image.channels > 0;
}

/* Rows of a parameter table. `Args` is the struct of arguments, and `field` both its member and
 * the parameter's name. A member of the wrong type does not compile. */
/* clang-format off */
#define FV_ROW(Args, field, Type, kind, presence, preset, min, max, role, help)                 \
    {#field, help, kind, presence,                                                              \
     _Generic(((Args *)0)->field, Type: offsetof(Args, field)), /* NOLINT(*-parentheses) */     \
     preset, min, max, NULL, role}
#define FV_CHOICE_ROW(Args, field, presence, preset, choices, help)                             \
    {#field, help, FV_PARAM_CHOICE, presence,                                                   \
     _Generic(((Args *)0)->field, int: offsetof(Args, field), unsigned: offsetof(Args, field)), \
     preset, 0, 0, choices, FV_PLAIN}
/* clang-format on */

#define FV_REAL(Args, field, preset, min, max, help) \
    FV_ROW(Args, field, double, FV_PARAM_REAL, FV_HAS_DEFAULT, preset, min, max, FV_PLAIN, help)
#define FV_LEVEL_REAL(Args, field, preset, min, max, help) \
    FV_ROW(Args, field, double, FV_PARAM_REAL, FV_HAS_DEFAULT, preset, min, max, FV_LEVEL, help)
#define FV_TONE_REAL(Args, field, preset, help)                                       \
    FV_ROW(Args, field, double, FV_PARAM_REAL, FV_HAS_DEFAULT, preset, -FV_MAX_VALUE, \
           FV_MAX_VALUE, FV_TONE, help)
#define FV_OPTIONAL_REAL(Args, field, min, max, help) \
    FV_ROW(Args, field, double, FV_PARAM_REAL, FV_OPTIONAL, 0, min, max, FV_PLAIN, help)
#define FV_REQUIRED_REAL(Args, field, min, max, help) \
    FV_ROW(Args, field, double, FV_PARAM_REAL, FV_REQUIRED, 0, min, max, FV_PLAIN, help)
#define FV_INTEGER(Args, field, preset, min, max, help) \
    FV_ROW(Args, field, int, FV_PARAM_INTEGER, FV_HAS_DEFAULT, preset, min, max, FV_PLAIN, help)
#define FV_OPTIONAL_INTEGER(Args, field, min, max, help) \
    FV_ROW(Args, field, int, FV_PARAM_INTEGER, FV_OPTIONAL, 0, min, max, FV_PLAIN, help)
#define FV_REQUIRED_INTEGER(Args, field, min, max, help) \
    FV_ROW(Args, field, int, FV_PARAM_INTEGER, FV_REQUIRED, 0, min, max, FV_PLAIN, help)
#define FV_PIXELS(Args, field, preset, min, max, help) \
    FV_ROW(Args, field, int, FV_PARAM_INTEGER, FV_HAS_DEFAULT, preset, min, max, FV_LENGTH, help)
#define FV_OPTIONAL_PIXELS(Args, field, min, max, help) \
    FV_ROW(Args, field, int, FV_PARAM_INTEGER, FV_OPTIONAL, 0, min, max, FV_LENGTH, help)
#define FV_TEXT(Args, field, presence, max, help) \
    FV_ROW(Args, field, FvText, FV_PARAM_TEXT, presence, 0, 0, max, FV_PLAIN, help)
#define FV_FLAG(Args, field, preset, help) \
    FV_ROW(Args, field, bool, FV_PARAM_FLAG, FV_HAS_DEFAULT, preset, 0, 1, FV_PLAIN, help)
#define FV_CHOICE(Args, field, preset, choices, help) \
    FV_CHOICE_ROW(Args, field, FV_HAS_DEFAULT, preset, choices, help)
#define FV_OPTIONAL_CHOICE(Args, field, choices, help) \
    FV_CHOICE_ROW(Args, field, FV_OPTIONAL, 0, choices, help)
#define FV_OPTIONAL_LIST(Args, field, min, max, help) \
    FV_ROW(Args, field, FvList, FV_PARAM_LIST, FV_OPTIONAL, 0, min, max, FV_PLAIN, help)
/* An image comes as it was decoded: of any real type, size and channels, with straight alpha. */
#define FV_IMAGE(Args, field, role, help) \
    FV_ROW(Args, field, FvImage, FV_PARAM_IMAGE, FV_REQUIRED, 0, 0, 0, role, help)
#define FV_OPTIONAL_IMAGE(Args, field, role, help) \
    FV_ROW(Args, field, FvImage, FV_PARAM_IMAGE, FV_OPTIONAL, 0, 0, 0, role, help)
#define FV_BORDER(Args, field) \
    FV_CHOICE(Args, field, FV_BORDER_REFLECT, fv_border_names, "What lies beyond the edges")

#define FV_FREQUENCY_REAL(Args, field, preset, min, max, help) \
    FV_ROW(Args, field, double, FV_PARAM_REAL, FV_HAS_DEFAULT, preset, min, max, FV_FREQUENCY, help)
/* For an int member `unit`, which only the runner reads. */
#define FV_UNIT(Args)                 \
    FV_CHOICE(                        \
        Args, unit, 0, fv_unit_names, \
        "With hz, a signal's frequencies are given in hertz, and their ranges are times its rate")

extern const char *const fv_border_names[], *const fv_unit_names[];

/* The state in which a step wants an input that has alpha; the runner converts where it must. The
 * `alpha` of the image that the step returns says what state that one is in. */
typedef enum {
    FV_WANTS_STRAIGHT,      /* tone steps, measurements, and filters that keep the alpha */
    FV_WANTS_PREMULTIPLIED, /* steps that mix all channels of neighbors alike */
    FV_WANTS_EITHER,        /* steps that only move pixels */
} FvAlphaNeed;

/* The scale on which a step wants its input, with samples=raw. Without it, white is always 1. */
typedef enum {
    FV_WANTS_COUNTS,    /* the user's; a step that needs to know white asks fv_white */
    FV_WANTS_UNIT,      /* from 0 to 1, for a step with constants of its own */
    FV_WANTS_ANY_SCALE, /* for a step that only moves samples */
} FvScaleNeed;

/* What a step's result is. One that decides by its arguments calls fv_describe_image or
 * fv_describe_quantity itself. */
typedef enum {
    FV_GIVES_SAME,     /* what its input was, in about the same range */
    FV_GIVES_SCALED,   /* the same, in any range */
    FV_GIVES_PEAKS,    /* the same, with its light gathered in peaks that floats should keep */
    FV_GIVES_IMAGE,    /* a new image from 0 to 1, such as a mask; or labels */
    FV_GIVES_QUANTITY, /* such as a distance or a derivative */
} FvResultKind;

/* What a step can be given. The runner refuses the rest. */
typedef enum {
    FV_TAKES_REAL,    /* any but a spectrum; labels come as an image of their numbers */
    FV_TAKES_IMAGES,  /* the same, but no signal */
    FV_TAKES_LABELS,  /* any but a spectrum; labels come as labels */
    FV_TAKES_SPECTRA, /* only those */
    FV_TAKES_ANYTHING,
} FvInputKind;

/* What a step does with a volume. A step that has `pointwise` takes one anyway. */
typedef enum {
    FV_NO_VOLUMES,    /* the runner refuses it, by the step's name */
    FV_ON_EACH_PLANE, /* the runner calls `run` for each plane; such a step has no findings */
    FV_IN_3D,         /* `run` gets the volume */
} FvVolumeUse;

typedef struct {
    const char *name, *summary;
    const FvParam *params;
    int param_count;
    size_t args_size;
    const char *const *examples; /* pipelines that run on any photo; ends with NULL */
    bool measures;               /* its findings are its point, so the reply defaults to JSON */
    bool draws;         /* it makes an image to look at, so the reply defaults to 8-bit PNG */
    bool recolors;      /* its result is not in the input's color space, or in any */
    bool weighs_colors; /* by sRGB's weights, so an 8-bit reply is converted before it, not after */
    bool needs_white;   /* so a quantity lends it its own range, as fv_tones says */
    bool clamps;        /* without arguments, just as an integer file does by itself */
    FvAlphaNeed alpha;
    FvScaleNeed scale;
    FvInputKind takes;
    FvResultKind gives;
    FvVolumeUse volumes;

    /* Optional. Refuses, at parse time, arguments that do not go together. It cannot yet tell
     * whether the request has an image's part. */
    bool (*check)(const void *args, FvError *error);

    /* Optional, for a step that resizes an input of this shape, of which a decoder may then do a
     * part. `run` must heed x->reduction. */
    FvResampling (*resampling)(FvImage in, const void *args);
    /* Of a step that sets the size by its lengths, so that dpr applies from it on: the factor by
     * which they would enlarge an input that may not grow. Otherwise at most 1. */
    double (*refused_growth)(FvImage in, const void *args);
    /* Optional, for a step whose lengths must fit its input: shortens those that dpr has rounded
     * past it, by at most `slack`. */
    void (*absorb_rounding)(FvImage in, void *args, int slack);
    /* Optional: the share of its input into which it fits its other image, or 0 if it does not. */
    double (*overlay_share)(const void *args);

    /* One of the two. Consecutive steps that have `pointwise` share one pass over memory.
     *
     * `in` has any strides and any of U8, U16, F32 and I32, and must not be written. `run` returns
     * fv_result's image, or any other, a view of `in` too (but not of an argument). It refuses with
     * fv_fail_parameter(x->error, ...) and returns `in`; the runner adds the step's name.
     *
     * `pointwise` gets a shape that is the stored image itself if no work on it is pending, and
     * otherwise has no data. To measure its input first, it calls fv_stored. */
    FvImage (*run)(FvExec *x, FvImage in, const void *args);
    FvPixel (*pointwise)(FvProgram *p, FvPixel in, const void *args);
    /* Optional, in their place where the input or an operand is complex. */
    FvImage (*run_complex)(FvExec *x, FvImage in, const void *args);
} FvOpDef;

/* Members of an FvOpDef's initializer. */
#define FV_PARAMS(Args, table) \
    .params = (table), .param_count = FV_COUNT(table), .args_size = sizeof(Args)
#define FV_EXAMPLES(...) .examples = ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    const char *name;
    const FvOpDef *const *ops; /* ends with NULL */
} FvFamily;

/* Defines fv_family_NAME from a list such as `#define OPS(X) X(gaussian) X(box)`, whose operations
 * are named fv_op_gaussian and fv_op_box. ops/families.c lists the families. */
#define FV_FAMILY(name, OPS) \
    OPS(FV_DECLARE_OP)       \
    const FvFamily fv_family_##name = {#name, (const FvOpDef *const[]){OPS(FV_LIST_OP) NULL}}
#define FV_DECLARE_OP(name) extern const FvOpDef fv_op_##name;
#define FV_LIST_OP(name) &fv_op_##name,

extern const FvFamily *const fv_families[]; /* ends with NULL */
