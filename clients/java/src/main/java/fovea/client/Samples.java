package fovea.client;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Floats with a shape: (length) for a signal, (height, width), (height, width, channels), or
 * any that {@link #withAxes} names. The last axis runs fastest. The array of floats is shared, not
 * copied.
 */
public final class Samples {
    private final float[] data;
    private final int[] shape;
    private final boolean complex;
    private final boolean alpha;
    private final Map<String, Object> stack; // axes and voxel, as the query takes them

    private Samples(float[] data, int[] shape, boolean complex, boolean alpha,
                    Map<String, Object> stack) {
        this.stack = stack;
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
        return new Samples(data, shape, false, false, Map.of());
    }

    /** A spectrum: real and imaginary parts by turns, so twice as many floats as the shape has. */
    public static Samples complex(float[] data, int... shape) {
        return new Samples(data, shape, true, false, Map.of());
    }

    /** The same floats, of which the last of two or four channels is alpha. */
    public Samples withAlpha() {
        return new Samples(data, shape, complex, true, stack);
    }

    /** A copy of a volume's planes, with the axes "zyx". */
    public static Samples volume(float[][][] planes) {
        return Matrices.samplesOf(planes).withAxes("zyx");
    }

    /** The same floats as a stack, whose axes are letters from t, z, c, y and x, such as "zcyx". */
    public Samples withAxes(String axes) {
        return with(Map.of("axes", axes));
    }

    /** The same floats, with a voxel of this size in micrometers. */
    public Samples withVoxel(double z, double y, double x) {
        return with(Map.of("voxel", z + ":" + y + ":" + x));
    }

    Samples with(Map<String, Object> facts) {
        Map<String, Object> more = new HashMap<>(stack);
        more.putAll(facts);
        return new Samples(data, shape, complex, alpha, more);
    }

    /** Empty unless this is a stack. */
    public String axes() {
        return (String) stack.getOrDefault("axes", "");
    }

    Map<String, Object> stack() {
        return stack;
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
