package fovea.client;

import java.util.Arrays;

/**
 * Floats with a shape: (length) for a signal, (height, width), or (height, width, channels). The
 * last axis runs fastest. The array of floats is shared, not copied.
 */
public final class Samples {
    private final float[] data;
    private final int[] shape;
    private final boolean complex;
    private final boolean alpha;

    private Samples(float[] data, int[] shape, boolean complex, boolean alpha) {
        this.alpha = alpha;
        this.data = data;
        this.shape =
            shape.length == 0 ? new int[] {data.length / (complex ? 2 : 1)} : shape.clone();
        this.complex = complex;
        long count =
            Arrays.stream(this.shape).asLongStream().reduce(complex ? 2 : 1, Math::multiplyExact);
        if (count != data.length)
            throw new IllegalArgumentException(this + " needs " + count + " floats, not " +
                                               data.length + ".");
    }

    /** Real numbers. Without a shape, they are a signal. */
    public static Samples of(float[] data, int... shape) {
        return new Samples(data, shape, false, false);
    }

    /** A spectrum: real and imaginary parts by turns, so twice as many floats as the shape has. */
    public static Samples complex(float[] data, int... shape) {
        return new Samples(data, shape, true, false);
    }

    /** The same floats, of which the last of two or four channels is alpha. */
    public Samples withAlpha() {
        return new Samples(data, shape, complex, true);
    }

    public boolean hasAlpha() {
        return alpha;
    }

    public float[] data() {
        return data;
    }

    public int[] shape() {
        return shape.clone();
    }

    public boolean isComplex() {
        return complex;
    }

    @Override
    public String toString() {
        return (complex ? "Complex samples " : "Samples ") + Arrays.toString(shape);
    }
}
