package fovea.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * NumPy's file of an array, in which numbers travel as they are. A type is such as "u1" or "f4".
 */
record Npy(String type, int[] shape, ByteBuffer numbers) {
    private static final String PREAMBLE = "\u0093NUMPY\1\0\166\0"; // version 1, and 118 more bytes
    private static final Pattern HEADER = Pattern.compile("'descr': '(.)(\\w+)'.*\\((.*)\\)");

    static ByteBuffer allocate(long size) {
        return ByteBuffer.allocate(Math.toIntExact(size)).order(ByteOrder.LITTLE_ENDIAN);
    }

    static Body encode(String type, int[] shape, byte[] numbers) {
        String lengths = Arrays.stream(shape).mapToObj(n -> n + ",").collect(Collectors.joining());
        String header =
            "{'descr': '<" + type + "', 'fortran_order': False, 'shape': (" + lengths + "), }";
        return Body.bytes((PREAMBLE + "%-117s\n".formatted(header)).getBytes(ISO_8859_1), numbers);
    }

    static Body encode(Samples samples) {
        ByteBuffer numbers = allocate((long) samples.data().length * Float.BYTES);
        numbers.asFloatBuffer().put(samples.data());
        return encode(samples.isComplex() ? "c8" : "f4", samples.shape(), numbers.array())
            .withAlpha(samples.hasAlpha() ? Boolean.TRUE : null)
            .withStack(samples.stack());
    }

    /** What the daemon takes an array's last channel for, unless it is told. */
    static boolean hasAlphaByDefault(String type, int[] shape) {
        return type.equals("u1") && shape.length == 3 && shape[2] == 4;
    }

    static Npy parse(byte[] file) {
        int start = PREAMBLE.length() + (file[8] & 0xff) + (file[9] & 0xff) * 256;
        Matcher header = HEADER.matcher(new String(file, 0, start, ISO_8859_1));
        if (!header.find())
            throw new IllegalStateException("The reply is not NPY.");
        int[] shape =
            Arrays.stream(header.group(3).split(", ?")).mapToInt(Integer::parseInt).toArray();
        ByteOrder order =
            header.group(1).equals(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        return new Npy(header.group(2), shape,
                       ByteBuffer.wrap(file).position(start).slice().order(order));
    }

    Samples samples() {
        int size = type.equals("c8") ? Float.BYTES : Integer.parseInt(type.substring(1));
        float[] data = new float[numbers.remaining() / size];
        if (type.equals("f4") || type.equals("c8")) {
            numbers.asFloatBuffer().get(data);
        } else {
            for (int i = 0; i < data.length; i++)
                data[i] = numberAt(i * size);
        }
        return type.equals("c8") ? Samples.complex(data, shape) : Samples.of(data, shape);
    }

    private float numberAt(int offset) {
        if (type.equals("u1"))
            return numbers.get(offset) & 0xff;
        if (type.equals("u2"))
            return numbers.getShort(offset) & 0xffff;
        return type.equals("i4") ? numbers.getInt(offset) : (float) numbers.getDouble(offset);
    }
}
