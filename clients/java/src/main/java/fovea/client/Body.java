package fovea.client;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * A request's body: pieces that are sent in turn, and can be sent again. `hasAlpha` is null unless
 * the body is an NPY file whose last channel the daemon would mistake. `stack` has the axes and the
 * voxel size of one that is a stack.
 */
record Body(String mediaType, List<Piece> pieces, Boolean hasAlpha, Map<String, Object> stack) {
    /** Bytes, or else a file, which is read as it is sent. */
    record Piece(byte[] bytes, Path file, long size) {}

    static final Body EMPTY = bytes();

    Body(String mediaType, List<Piece> pieces) {
        this(mediaType, pieces, null, Map.of());
    }

    static Body bytes(byte[]... arrays) {
        List<Piece> pieces = new ArrayList<>();
        for (byte[] bytes : arrays)
            pieces.add(new Piece(bytes, null, bytes.length));
        return new Body("application/octet-stream", pieces);
    }

    static Body text(String text) {
        return bytes(text.getBytes(StandardCharsets.UTF_8));
    }

    static Body of(Object source) {
        if (source instanceof Path file)
            return ofFile(file);
        if (source instanceof byte[] file)
            return bytes(file);
        if (source instanceof BufferedImage image)
            return Images.encode(image);
        if (source instanceof float[] signal)
            return Npy.encode(Samples.of(signal));
        if (source instanceof Samples samples)
            return Npy.encode(samples);
        if (source instanceof Result result)
            return bytes(result.bytes()).withAlpha(result.unusualAlpha()).withStack(result.stack());
        if (source instanceof Pipeline pipeline)
            return of(pipeline.option("format", "npy").run());
        throw new IllegalArgumentException(
            "Expected a Path, bytes, a BufferedImage or Samples, not " + source);
    }

    /** A file is read at once, since a process may not have a whole batch's files open. */
    static Body ofItem(Object source) {
        try {
            return source instanceof Path file ? bytes(Files.readAllBytes(file)) : of(source);
        } catch (IOException cause) {
            throw new UncheckedIOException("Cannot read " + source, cause);
        }
    }

    private static Body ofFile(Path file) {
        try {
            if (!Files.isRegularFile(file) || !Files.isReadable(file)) // a pipe, or an exception
                return bytes(Files.readAllBytes(file));
            return new Body(EMPTY.mediaType, List.of(new Piece(null, file, Files.size(file))));
        } catch (IOException cause) {
            throw new UncheckedIOException("Cannot read " + file, cause);
        }
    }

    static Body form(Map<String, Body> parts) {
        return form(parts.entrySet());
    }

    static Body form(Collection<Map.Entry<String, Body>> parts) {
        String boundary = UUID.randomUUID().toString();
        List<Piece> pieces = new ArrayList<>();
        parts.forEach(part -> {
            String head = "--%s\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n";
            pieces.addAll(text(head.formatted(boundary, Urls.escape(part.getKey()))).pieces);
            pieces.addAll(part.getValue().pieces);
            pieces.addAll(text("\r\n").pieces);
        });
        pieces.addAll(text("--" + boundary + "--\r\n").pieces);
        return new Body("multipart/form-data; boundary=" + boundary, pieces);
    }

    Body withAlpha(Boolean known) {
        return new Body(mediaType, pieces, known, stack);
    }

    Body withStack(Map<String, Object> known) {
        return new Body(mediaType, pieces, hasAlpha, known);
    }

    long size() {
        return pieces.stream().mapToLong(Piece::size).sum();
    }
}
