package fovea.client;

import java.lang.reflect.Array;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;

/** Arrays and Lists of numbers, nested to any depth. A byte[] is a file, and so none of them. */
final class Matrices {
    private Matrices() {}

    static boolean isList(Object value) {
        return value instanceof Collection ||
            value.getClass().isArray() && !(value instanceof byte[]);
    }

    static int[] shapeOf(Object value) {
        if (!isList(value))
            return new int[0];
        List<?> items = itemsOf(value);
        int[] inner = items.isEmpty() ? new int[0] : shapeOf(items.get(0));
        if (!items.stream().allMatch(item -> Arrays.equals(shapeOf(item), inner)))
            throw new IllegalArgumentException("The rows of a matrix must be of one length.");
        return IntStream.concat(IntStream.of(items.size()), IntStream.of(inner)).toArray();
    }

    static Samples samplesOf(Object value) {
        int[] shape = shapeOf(value);
        FloatBuffer floats =
            FloatBuffer.allocate(IntStream.of(shape).reduce(1, Math::multiplyExact));
        flatten(value, floats);
        return Samples.of(floats.array(), shape);
    }

    private static void flatten(Object value, FloatBuffer floats) {
        if (value instanceof Number number)
            floats.put(number.floatValue());
        else if (isList(value))
            itemsOf(value).forEach(item -> flatten(item, floats));
        else
            throw new IllegalArgumentException("A matrix holds numbers, not " + value);
    }

    private static List<?> itemsOf(Object list) {
        if (list instanceof Collection<?> items)
            return new ArrayList<>(items);
        return IntStream.range(0, Array.getLength(list)).mapToObj(i -> Array.get(list, i)).toList();
    }
}
