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
     * <p>A list is a List or an array of numbers. An image is a Path, a file's bytes, a
     * BufferedImage, Samples, a Result, another Pipeline, or an array of numbers. An array of
     * arrays keeps its shape in both.
     */
    public Pipeline step(String name, Object... namesAndValues) {
        List<Step> longer = new ArrayList<>(steps);
        longer.add(new Step(name, Urls.pairs(namesAndValues)));
        return new Pipeline(client, source, longer, options);
    }

    /**
     * Sets a key of the API's query, such as format, depth, quality, page, icc, samples, axes,
     * voxel, series or rate.
     */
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

    /**
     * Gives an image in sRGB of 8 bits, or of 16 for a BufferedImage of 16 or with the option
     * depth. As {@link #samples} does, it logs a warning, a scale and a truncated list.
     */
    public BufferedImage image() {
        int depth = source instanceof BufferedImage image ? Images.depthOf(image) : 8;
        Pipeline inSrgb = preferring("icc", "srgb");
        Result raw = inSrgb.preferring("depth", depth).option("format", "npy").run();
        // Labels, spectra and signals become images only where the daemon draws them.
        boolean isImage = Images.holdsOne(Npy.parse(raw.bytes())) && !raw.isStack() &&
                          !Boolean.FALSE.equals(raw.hasAlpha());
        return (isImage ? raw : inSrgb.option("format", "png").run()).logged().image();
    }

    /** Gives floats with their shape. An integer input counts as 0 to 1. */
    public Samples samples() {
        return option("format", "npy").run().logged().samples();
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
        String target = "/v1/run/" + pathOf(parts) + Urls.query(client.described(options, parts));
        Body body = parts.size() == 1 ? parts.get("image") : Body.form(parts);
        return client.transport.send("POST", target, body, file);
    }

    /** Runs the steps on each of these sources, in place of its own. */
    Result sendBatch(List<?> sources) {
        Map<String, Body> parts = new LinkedHashMap<>();
        List<Body> items = sources.stream().map(Body::ofItem).toList();
        parts.put("image", items.get(0));
        String target = "/v1/batch/" + pathOf(parts) + Urls.query(client.described(options, parts));
        parts.remove("image");
        List<Map.Entry<String, Body>> form = new ArrayList<>(parts.entrySet());
        items.forEach(item -> form.add(Map.entry("image", item)));
        return client.transport.send("POST", target, Body.form(form), null);
    }

    /** Adds the images that the steps name to `parts`. */
    private String pathOf(Map<String, Body> parts) {
        StringJoiner path = new StringJoiner("/").setEmptyValue("convert");
        for (Step step : steps)
            path.add(textOf(step, parts));
        return Urls.escape(path.toString());
    }

    /** Turns an array into Samples where an image is expected, and adds a matrix's width. */
    private Map<String, Object> withShapes(Step step) {
        Map<String, Object> shaped = new LinkedHashMap<>(step.parameters());
        step.parameters().forEach((name, value) -> {
            if (!Matrices.isList(value))
                return;
            Map<String, String> types = client.parameterTypes(step.name());
            if ("image".equals(types.get(name)))
                shaped.put(name, Matrices.samplesOf(value));
            else if (name.equals("values") && types.containsKey("width") &&
                     Matrices.shapeOf(value).length == 2)
                shaped.putIfAbsent("width", Matrices.shapeOf(value)[1]);
        });
        return shaped;
    }

    private String textOf(Step step, Map<String, Body> parts) {
        StringBuilder text = new StringBuilder(step.name());
        boolean hasSome = text.lastIndexOf(":") > text.lastIndexOf("/");
        withShapes(step).forEach((name, value) -> {
            boolean isFirst = !hasSome && text.length() == step.name().length();
            text.append(isFirst ? ':' : ',').append(name).append('=');
            if (Urls.isText(value)) {
                text.append(Urls.quoted(Urls.textOf(value)));
            } else {
                String part = "part" + parts.size();
                parts.put(part, Body.of(value));
                text.append(part);
            }
        });
        return text.toString();
    }
}
