package fovea.client;

import java.awt.image.BufferedImage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Talks to one Fovea daemon, over connections that it keeps. Threads may share it.
 *
 * <pre>{@code
 * Fovea.fromEnvironment().image(Path.of("in.jpg")).step("deblur").save(Path.of("out.png"));
 * }</pre>
 *
 * <p>A refusal is a {@link FoveaException}, and a fault of a local file an
 * {@link java.io.UncheckedIOException}. Interrupting a thread, or canceling a future, hangs up on
 * its request, and the daemon stops that work. A call waits as long as the daemon takes; for a
 * limit, use a future's {@code orTimeout}.
 */
public final class Fovea implements AutoCloseable {
    private static final int MOST_AT_ONCE = 32;

    final Transport transport;
    private volatile Map<String, Map<String, Object>> catalog = Map.of();
    private final ThreadPoolExecutor threads =
        new ThreadPoolExecutor(MOST_AT_ONCE, MOST_AT_ONCE, 30, TimeUnit.SECONDS,
                               new LinkedBlockingQueue<>(), Fovea::background);

    private Fovea(String url, String token, Duration patience) {
        transport = new Transport(url, token, patience);
        threads.allowCoreThreadTimeOut(true);
    }

    /** The daemon at FOVEA_URL, or else at its default address, with FOVEA_TOKEN if that is set. */
    public static Fovea fromEnvironment() {
        String url = System.getenv().getOrDefault("FOVEA_URL", "");
        return at(url.isBlank() ? "http://127.0.0.1:8420" : url);
    }

    /** The daemon at http://HOST:PORT, https://HOST:PORT or unix:PATH, with FOVEA_TOKEN. */
    public static Fovea at(String url) {
        return new Fovea(url, System.getenv().getOrDefault("FOVEA_TOKEN", ""),
                         Duration.ofMinutes(1));
    }

    /** A new client with this token. */
    public Fovea withToken(String token) {
        return new Fovea(transport.url, token, transport.patience);
    }

    /** A new client whose requests wait this long in all, not a minute, for a busy daemon. */
    public Fovea withPatience(Duration patience) {
        return new Fovea(transport.url, transport.token, patience);
    }

    /** Begins a pipeline on a file, which is read when the pipeline runs. */
    public Pipeline image(Path file) {
        return new Pipeline(this, file);
    }

    /** Begins a pipeline on a file's bytes. */
    public Pipeline image(byte[] file) {
        return new Pipeline(this, file);
    }

    /** Begins a pipeline on an image, which keeps its depth and its alpha. */
    public Pipeline image(BufferedImage image) {
        return new Pipeline(this, image);
    }

    /** Begins a pipeline on floats of any shape. */
    public Pipeline image(Samples samples) {
        return new Pipeline(this, samples);
    }

    /** Begins steps on each of a list of the things that begin a pipeline. */
    public Batch batch(List<?> sources) {
        return new Batch(List.copyOf(sources), new Pipeline(this, null));
    }

    /** Begins steps on each of the arrays along this one's first axis. */
    public Batch batch(Samples stack) {
        return batch(Batch.unstacked(stack));
    }

    /** Begins a pipeline on a signal. */
    public Pipeline signal(float[] samples) {
        return new Pipeline(this, samples);
    }

    /** The unscaled Fourier transform at any length: real and imaginary parts by turns. */
    public float[] fft(float[] signal) {
        return signal(signal).step("fft").floats();
    }

    /** Undoes {@link #fft}, and gives the real part. */
    public float[] ifft(float[] spectrum) {
        return image(Samples.complex(spectrum)).step("ifft").floats();
    }

    /** Runs bfs, sssp, pagerank or the like on a file. Options are names and values by turns. */
    public GraphResult graph(String algorithm, Path file, Object... options) {
        return graph(algorithm, Body.of(file), options);
    }

    /** The same for edges in memory. */
    public GraphResult graph(String algorithm, Edges edges, Object... options) {
        return graph(algorithm, Body.of(edges.file()), options);
    }

    private GraphResult graph(String algorithm, Body body, Object... options) {
        String target = "/v1/graph/" + Urls.escape(algorithm) + Urls.query(Urls.pairs(options));
        return GraphResult.of(transport.send("POST", target, body, null).findings());
    }

    /**
     * Runs a JSON pipeline, which makes several outputs from one upload, and gives them by name.
     * Each part, "image" among them, is any of the things that begin a pipeline.
     */
    public Map<String, Result> outputs(String pipeline, Map<String, ?> parts) {
        Map<String, Body> bodies = new LinkedHashMap<>();
        bodies.put("pipeline", Body.text(pipeline));
        parts.forEach((name, part) -> bodies.put(name, Body.of(part)));
        String query = Urls.query(described(Map.of(), bodies));
        return transport.send("POST", "/v1/run" + query, Body.form(bodies), null).parts();
    }

    /** The daemon's operations by name, as /v1/ops describes them. */
    public Map<String, Map<String, Object>> operations() {
        Map<String, Map<String, Object>> byName = new LinkedHashMap<>();
        for (Object entry : (List<?>) get("/v1/ops").get("ops"))
            byName.put((String) Json.object(entry).get("name"), Json.object(entry));
        return byName;
    }

    /** The daemon's back end, GPUs, versions and memory. */
    public Map<String, Object> device() {
        return get("/v1/device");
    }

    /** Makes any call in the background, up to 32 at once: {@code async(() -> fovea.fft(x))}. */
    public <T> CompletableFuture<T> async(Supplier<T> call) {
        CompletableFuture<T> outcome = new CompletableFuture<>();
        Future<?> task = threads.submit(() -> {
            try {
                outcome.complete(call.get());
            } catch (RuntimeException | Error failure) {
                outcome.completeExceptionally(failure);
            }
        });
        // Also for orTimeout. A task that has failed by itself is past interrupting.
        outcome.whenCompleteAsync((value, failure) -> {
            if (failure != null && !(failure instanceof FoveaException))
                task.cancel(true);
        });
        return outcome;
    }

    /** Closes the idle connections. The client stays usable. */
    @Override
    public void close() {
        transport.closeIdle();
    }

    /**
     * The options, with the has_alpha, axes and voxel that the part "image" needs. They hold for
     * every array of the request, so a part that differs is replaced by a TIFF, which can say so
     * itself.
     */
    Map<String, Object> described(Map<String, Object> options, Map<String, Body> parts) {
        Map<String, Object> all = new LinkedHashMap<>(options);
        if (parts.getOrDefault("image", Body.EMPTY).hasAlpha() != null)
            all.putIfAbsent("has_alpha", parts.get("image").hasAlpha());
        parts.getOrDefault("image", Body.EMPTY).stack().forEach(all::putIfAbsent);
        parts.replaceAll((name, part) -> {
            Map<String, Object> own = new LinkedHashMap<>(part.stack());
            if (part.hasAlpha() != null)
                own.put("has_alpha", part.hasAlpha());
            if (name.equals("image") || all.entrySet().containsAll(own.entrySet()))
                return part;
            own.put("format", "tiff");
            String target = "/v1/run/convert" + Urls.query(own);
            return Body.of(transport.send("POST", target, part, null));
        });
        return all;
    }

    /** The type of each parameter of the last of these steps, by name. */
    Map<String, String> parameterTypes(String steps) {
        String name = steps.replaceAll("^.*/|:[^/]*$", "");
        if (!catalog.containsKey(name)) // at first, or the daemon may have been upgraded
            catalog = operations();
        Map<String, String> types = new LinkedHashMap<>();
        for (Object row :
             (List<?>) catalog.getOrDefault(name, Map.of("params", List.of())).get("params"))
            types.put((String) Json.object(row).get("name"), (String) Json.object(row).get("type"));
        return types;
    }

    private Map<String, Object> get(String path) {
        return transport.send("GET", path, Body.EMPTY, null).findings();
    }

    private static Thread background(Runnable work) {
        Thread thread = new Thread(work, "fovea");
        thread.setDaemon(true);
        return thread;
    }
}
