package fovea.client;

import java.awt.Transparency;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** BufferedImages as raw samples, which is far quicker than ImageIO's PNG. */
final class Images {
    private Images() {}

    static int depthOf(BufferedImage image) {
        return isPlain(image.getColorModel(), 16) ? 16 : 8;
    }

    /** Whether the raster holds gray or sRGB as the daemon takes it. getRGB would brighten gray. */
    private static boolean isPlain(ColorModel model, int depth) {
        ColorSpace space = model.getColorSpace();
        return model instanceof ComponentColorModel && !model.isAlphaPremultiplied() &&
            (space.isCS_sRGB() || space.getType() == ColorSpace.TYPE_GRAY) &&
            model.getTransferType() == transferType(depth) &&
            Arrays.stream(model.getComponentSize()).allMatch(bits -> bits == depth);
    }

    private static int transferType(int depth) {
        return depth == 8 ? DataBuffer.TYPE_BYTE : DataBuffer.TYPE_USHORT;
    }

    static Body encode(BufferedImage image) {
        ColorModel model = image.getColorModel();
        if (!isPlain(model, depthOf(image)))
            return encodeAsRgb(image, model.hasAlpha() ? 4 : 3);
        int[] shape = {image.getHeight(), image.getWidth(), model.getNumComponents()};
        Object samples = image.getRaster().getDataElements(0, 0, shape[1], shape[0], null);
        if (samples instanceof byte[] bytes)
            return withAlpha("u1", shape, bytes);
        ByteBuffer numbers = Npy.allocate((long) ((short[]) samples).length * Short.BYTES);
        numbers.asShortBuffer().put((short[]) samples);
        return withAlpha("u2", shape, numbers.array());
    }

    private static Body withAlpha(String type, int[] shape, byte[] numbers) {
        boolean mustSay = shape[2] % 2 == 0 && !Npy.hasAlphaByDefault(type, shape);
        return Npy.encode(type, shape, numbers).withAlpha(mustSay ? Boolean.TRUE : null);
    }

    private static Body encodeAsRgb(BufferedImage image, int channels) {
        int width = image.getWidth(), height = image.getHeight(), type = image.getType();
        byte[] bytes = new byte[Math.toIntExact((long) width * height * channels)];
        int[] row = new int[width];
        for (int y = 0, at = 0; y < height; y++) {
            if (type == BufferedImage.TYPE_INT_RGB || type == BufferedImage.TYPE_INT_ARGB)
                image.getRaster().getDataElements(0, y, width, 1, row);
            else
                image.getRGB(0, y, width, 1, row, 0, width);
            for (int argb : row) {
                bytes[at++] = (byte) (argb >> 16);
                bytes[at++] = (byte) (argb >> 8);
                bytes[at++] = (byte) argb;
                if (channels == 4)
                    bytes[at++] = (byte) (argb >> 24);
            }
        }
        return Npy.encode("u1", new int[] {height, width, channels}, bytes);
    }

    static boolean holdsOne(Npy array) {
        int[] shape = array.shape();
        return array.type().matches("u[12]") &&
            (shape.length == 2 || shape.length == 3 && shape[2] <= 4);
    }

    static BufferedImage decode(Npy array) {
        int[] shape = array.shape();
        int channels = shape.length == 3 ? shape[2] : 1;
        if (!holdsOne(array))
            throw new IllegalStateException("This result is no image. Ask for its samples.");
        int depth = array.type().equals("u1") ? 8 : 16, count = shape[0] * shape[1] * channels;
        Object samples = depth == 8 ? new byte[count] : new short[count];
        if (samples instanceof byte[] bytes)
            array.numbers().get(0, bytes);
        else
            array.numbers().asShortBuffer().get((short[]) samples);
        BufferedImage image = blank(shape[1], shape[0], channels, depth);
        image.getRaster().setDataElements(0, 0, shape[1], shape[0], samples);
        return image;
    }

    /** Of a standard type where there is one, since Java 2D draws those fastest. */
    private static BufferedImage blank(int width, int height, int channels, int depth) {
        if (depth == 8 && channels >= 3)
            return new BufferedImage(width, height,
                                     channels == 3 ? BufferedImage.TYPE_3BYTE_BGR
                                                   : BufferedImage.TYPE_4BYTE_ABGR);
        boolean alpha = channels % 2 == 0;
        ColorSpace space =
            ColorSpace.getInstance(channels < 3 ? ColorSpace.CS_GRAY : ColorSpace.CS_sRGB);
        int transparency = alpha ? Transparency.TRANSLUCENT : Transparency.OPAQUE;
        var model = new ComponentColorModel(space, alpha, false, transparency, transferType(depth));
        return new BufferedImage(model, model.createCompatibleWritableRaster(width, height), false,
                                 null);
    }
}
