#include "ops/arithmetic/complex.h"

#include "ops/common/pixel.h"

typedef struct {
    FvValue real, imaginary;
} Complex;

static Complex load(FvProgram *p, FvImage image, int channel)
{
    if (image.type != FV_C64)
        return (Complex){fv_sample(p, image, channel), fv_const(p, 0)};
    return (Complex){fv_sample(p, fv_real_part(image), channel),
                     fv_sample(p, fv_imaginary_part(image), channel)};
}

static void store(FvProgram *p, FvImage dst, int channel, Complex z)
{
    FvImage parts = fv_both_parts(dst, channel);
    fv_map(p, parts, (FvPixel){parts, {z.real, z.imaginary}});
}

/* ---- To real numbers ---- */

/* A pass for each color. The spectrum of an alpha is no opacity, so it goes. */
static FvImage to_real(FvExec *x, FvImage in, FvValue (*formula)(FvProgram *, Complex))
{
    fv_describe_quantity(&x->description);
    FvImage shape = fv_colors(in);
    shape.kind = in.kind == FV_SIGNAL_SPECTRUM ? FV_SIGNAL : FV_IMAGE_2D;
    FvImage out = fv_floats(x, shape);
    for (int c = 0; c < out.channels; c++) {
        FvProgram *p = fv_program(x);
        fv_map_value(p, fv_channel(out, c), formula(p, load(p, in, c)));
    }
    return out;
}

static FvValue magnitude(FvProgram *p, Complex z)
{
    return fv_hypot(p, z.real, z.imaginary);
}

static FvValue radians(FvProgram *p, Complex z)
{
    return fv_scale(p, fv_atan2_degrees(p, z.imaginary, z.real), FV_PI / 180);
}

static FvValue degrees(FvProgram *p, Complex z)
{
    return fv_atan2_degrees(p, z.imaginary, z.real);
}

static FvValue real_part(FvProgram *p, Complex z)
{
    (void)p;
    return z.real;
}

static FvValue imaginary_part(FvProgram *p, Complex z)
{
    (void)p;
    return z.imaginary;
}

FvImage fv_complex_abs(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    return to_real(x, in, magnitude);
}

typedef struct {
    bool degrees;
} Angle;

static const FvParam angle_params[] = {
    FV_FLAG(Angle, degrees, false, "From -180 to 180, in place of radians"),
};

static FvImage run_angle(FvExec *x, FvImage in, const void *args)
{
    return to_real(x, in, ((const Angle *)args)->degrees ? degrees : radians);
}

static FvImage run_real(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    return to_real(x, in, real_part);
}

static FvImage run_imag(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    return to_real(x, in, imaginary_part);
}

/* ---- To complex numbers ---- */

static Complex conjugate(FvProgram *p, Complex z)
{
    return (Complex){z.real, fv_scale(p, z.imaginary, -1)};
}

static Complex sum(FvProgram *p, Complex a, Complex b)
{
    return (Complex){fv_add(p, a.real, b.real), fv_add(p, a.imaginary, b.imaginary)};
}

static Complex difference(FvProgram *p, Complex a, Complex b)
{
    return (Complex){fv_sub(p, a.real, b.real), fv_sub(p, a.imaginary, b.imaginary)};
}

static Complex product(FvProgram *p, Complex a, Complex b)
{
    return (Complex){fv_sub(p, fv_mul(p, a.real, b.real), fv_mul(p, a.imaginary, b.imaginary)),
                     fv_mul_add(p, a.real, b.imaginary, fv_mul(p, a.imaginary, b.real))};
}

static Complex quotient(FvProgram *p, Complex a, Complex b)
{
    Complex scaled = product(p, a, conjugate(p, b));
    FvValue power = product(p, b, conjugate(p, b)).real;
    return (Complex){fv_div(p, scaled.real, power), fv_div(p, scaled.imaginary, power)};
}

static FvImage run_conj(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    FvImage out = fv_new(x, in);
    for (int c = 0; c < in.channels; c++) {
        FvProgram *p = fv_program(x);
        store(p, out, c, conjugate(p, load(p, in, c)));
    }
    return out;
}

static Complex load_operand(FvProgram *p, const FvOperand *a, int channel)
{
    if (!fv_given(a->value))
        return load(p, a->other, FV_MIN(channel, fv_color_count(a->other) - 1));
    return (Complex){fv_const(p, fv_list_value(a->value, channel, 0)), fv_const(p, 0)};
}

/* As with real numbers, one color meets each of the other side's, and an alpha stays as it is. */
static FvImage combine(FvExec *x, FvImage in, const FvOperand *a,
                       Complex (*formula)(FvProgram *, Complex, Complex))
{
    if (!fv_check_operand(x, in, a->value, a->other))
        return in;
    int own = fv_color_count(in);
    int colors = FV_MAX(own, fv_given(a->value) ? a->value.count : fv_color_count(a->other));
    FvImage shape = fv_retyped(in, FV_C64);
    shape.channels += colors - own;
    shape.kind = fv_is_signal_or_its_spectrum(in) ? FV_SIGNAL_SPECTRUM : FV_SPECTRUM;
    FvImage out = fv_new(x, shape);
    for (int c = 0; c < out.channels; c++) {
        FvProgram *p = fv_program(x);
        store(p, out, c,
              c < colors ? formula(p, load(p, in, FV_MIN(c, own - 1)), load_operand(p, a, c))
                         : load(p, in, own));
    }
    return out;
}

FvImage fv_complex_add(FvExec *x, FvImage in, const void *args)
{
    return combine(x, in, args, sum);
}

FvImage fv_complex_subtract(FvExec *x, FvImage in, const void *args)
{
    return combine(x, in, args, difference);
}

FvImage fv_complex_multiply(FvExec *x, FvImage in, const void *args)
{
    return combine(x, in, args, product);
}

FvImage fv_complex_divide(FvExec *x, FvImage in, const void *args)
{
    return combine(x, in, args, quotient);
}

FvImage fv_on_both_parts(FvExec *x, FvImage in, const void *args,
                         FvImage (*run)(FvExec *x, FvImage in, const void *args))
{
    FvImage out = fv_new(x, in);
    FvImage (*const views[])(FvImage) = {fv_real_part, fv_imaginary_part};
    x->direct.wanted = false;
    for (int i = 0; i < FV_COUNT(views); i++) {
        FvScope scope = fv_scope(x);
        FvImage part = views[i](in);
        part.kind = in.kind == FV_SIGNAL_SPECTRUM ? FV_SIGNAL : FV_IMAGE_2D;
        part.alpha = FV_NO_ALPHA;
        fv_copy(x, views[i](out), run(x, part, args));
        fv_scope_end(x, scope);
    }
    return out;
}

const FvOpDef fv_op_angle = {
    .name = "angle",
    .summary = "Gives the phase of complex numbers, in radians from -pi to pi",
    FV_PARAMS(Angle, angle_params),
    FV_EXAMPLES("gray/fft/angle"),
    .takes = FV_TAKES_SPECTRA,
    .volumes = FV_IN_3D,
    .gives = FV_GIVES_QUANTITY,
    .run = run_angle,
};

const FvOpDef fv_op_real = {
    .name = "real",
    .summary = "Gives the real part of complex numbers",
    FV_EXAMPLES("gray/fft/real"),
    .takes = FV_TAKES_SPECTRA,
    .volumes = FV_IN_3D,
    .gives = FV_GIVES_QUANTITY,
    .run = run_real,
};

const FvOpDef fv_op_imag = {
    .name = "imag",
    .summary = "Gives the imaginary part of complex numbers",
    FV_EXAMPLES("gray/fft/imag"),
    .takes = FV_TAKES_SPECTRA,
    .volumes = FV_IN_3D,
    .gives = FV_GIVES_QUANTITY,
    .run = run_imag,
};

const FvOpDef fv_op_conj = {
    .name = "conj",
    .summary = "Gives the complex conjugate",
    FV_EXAMPLES("fft/conj/ifft"),
    .takes = FV_TAKES_SPECTRA,
    .volumes = FV_IN_3D,
    .run = run_conj,
};
