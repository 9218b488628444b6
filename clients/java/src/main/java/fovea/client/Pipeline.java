package fovea.client;

import java.awt.image.BufferedImage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;

/**
 * Steps on a source. It never changes: each step gives a new one. Nothing is sent until a result is
 * asked for, and then all the steps go in one request.
 */
public final class Pipeline {
    private record Step(String name, Map<String, Object> parameters) {}

    private final Fovea client;
    private final Object source;
    private final List<Step> steps;
    private final Map<String, Object> options;

    Pipeline(Fovea client, Object source) {
        this(client, source, List.of(), Map.of());
    }

    private Pipeline(Fovea client, Object source, List<Step> steps, Map<String, Object> options) {
        this.client = client;
        this.source = source;
        this.steps = steps;
        this.options = options;
    }

    /**
     * Adds any of the daemon's operations: {@code step("resize", "width", 800, "fit", "cover")}, or
     * several as text: {@code step("gray/gaussian:sigma=2")}.
     *
     * <p>A list is a List or an array of numbers. A picture is a Path, a file's bytes, a
     * BufferedImage, Samples, a Result or another Pipeline.
     */
    public Pipeline step(String name, Object... namesAndValues) {
        List<Step> longer = new ArrayList<>(steps);
        longer.add(new Step(name, Urls.pairs(namesAndValues)));
        return new Pipeline(client, source, longer, options);
    }

    /** Sets a key of the API's query: format, depth, quality, compression, page or profile. */
    public Pipeline option(String name, Object value) {
        Map<String, Object> more = new LinkedHashMap<>(options);
        more.put(name, value);
        return new Pipeline(client, source, steps, more);
    }

    /** Gives the reply: by default a PNG, or JSON after a measurement. */
    public Result run() {
        return send(null);
    }

    /** Writes the result in the format of the file's extension, whole or not at all. */
    public Result save(Path file) {
        String name = String.valueOf(file.getFileName());
        int dot = name.lastIndexOf('.');
        return (dot > 0 ? preferring("format", name.substring(dot + 1)) : this).send(file);
    }

    /** Gives a picture of 8 bits, or of 16 for a BufferedImage of 16 or with the option depth. */
    public BufferedImage image() {
        int depth = source instanceof BufferedImage picture ? Pictures.depthOf(picture) : 8;
        Result raw = preferring("depth", depth).option("format", "npy").run();
        // Labels, spectra and signals become pictures only where the daemon draws them.
        return (Pictures.holdsOne(Npy.parse(raw.bytes())) ? raw : option("format", "png").run())
            .image();
    }

    /** Gives floats with their shape. An integer input counts as 0 to 1. */
    public Samples samples() {
        return option("format", "npy").run().samples();
    }

    /** Gives the floats alone, row by row. */
    public float[] floats() {
        return samples().data();
    }

    /** Gives what the last step measured, with every step's findings under "steps". */
    public Map<String, Object> findings() {
        return option("format", "json").run().findings();
    }

    public CompletableFuture<Result> runAsync() {
        return client.async(this::run);
    }

    public CompletableFuture<Result> saveAsync(Path file) {
        return client.async(() -> save(file));
    }

    public CompletableFuture<BufferedImage> imageAsync() {
        return client.async(this::image);
    }

    public CompletableFuture<float[]> floatsAsync() {
        return client.async(this::floats);
    }

    public CompletableFuture<Map<String, Object>> findingsAsync() {
        return client.async(this::findings);
    }

    private Pipeline preferring(String name, Object value) {
        return options.containsKey(name) ? this : option(name, value);
    }

    private Result send(Path file) {
        Map<String, Body> parts = new LinkedHashMap<>();
        parts.put("image", Body.of(source));
        StringJoiner path = new StringJoiner("/").setEmptyValue("convert");
        for (Step step : steps)
            path.add(textOf(step, parts));
        String target = "/v1/run/" + Urls.escape(path.toString()) + Urls.query(options);
        Body body = parts.size() == 1 ? parts.get("image") : Body.form(parts);
        return client.transport.send("POST", target, body, file);
    }

    private static String textOf(Step step, Map<String, Body> parts) {
        StringBuilder text = new StringBuilder(step.name());
        step.parameters().forEach((name, value) -> {
            boolean hasSome = text.lastIndexOf(":") > text.lastIndexOf("/");
            text.append(hasSome ? ',' : ':').append(name).append('=');
            if (Urls.isText(value)) {
                text.append(Urls.textOf(value));
            } else {
                String part = "part" + parts.size();
                parts.put(part, Body.of(value));
                text.append(part);
            }
        });
        return text.toString();
    }
}
