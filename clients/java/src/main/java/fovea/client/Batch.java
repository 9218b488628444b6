package fovea.client;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Steps on each of up to 1,024 sources, in one request. It never changes: each step gives a new
 * one. A source that fails throws a {@link FoveaException} that names it by its index.
 */
public final class Batch {
    private final List<?> sources;
    private final Pipeline pipeline;

    Batch(List<?> sources, Pipeline pipeline) {
        if (sources.isEmpty())
            throw new IllegalArgumentException("A batch needs at least one source.");
        this.sources = sources;
        this.pipeline = pipeline;
    }

    /** As {@link Pipeline#step}. */
    public Batch step(String name, Object... namesAndValues) {
        return new Batch(sources, pipeline.step(name, namesAndValues));
    }

    /** As {@link Pipeline#option}; layout is one too. */
    public Batch option(String name, Object value) {
        return new Batch(sources, pipeline.option(name, value));
    }

    /** Gives each source's result, in order. */
    public List<Result> run() {
        return List.copyOf(send("bundle", "multipart").parts().values());
    }

    /** Gives all results as one array of floats, whose first axis is the sources'. */
    public Samples samples() {
        return option("dtype", "float32").send("format", "npy").samples();
    }

    private Result send(String option, String value) {
        return pipeline.option("errors", "fail").option(option, value).sendBatch(sources);
    }

    /** Along the first axis. */
    static List<Samples> unstacked(Samples stack) {
        int count = stack.shape()[0], size = stack.data().length / Math.max(count, 1);
        int[] shape = Arrays.copyOfRange(stack.shape(), 1, stack.shape().length);
        return IntStream.range(0, count)
            .mapToObj(i -> Arrays.copyOfRange(stack.data(), i * size, (i + 1) * size))
            .map(data -> stack.isComplex() ? Samples.complex(data, shape) : Samples.of(data, shape))
            .map(item -> stack.hasAlpha() ? item.withAlpha() : item)
            .toList();
    }
}
