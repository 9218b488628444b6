package fovea.client;

import java.nio.charset.StandardCharsets;

/**
 * A graph, built edge by edge. Its vertices are the ids that appear. Give all a weight, or none.
 */
public final class Edges {
    private final StringBuilder lines = new StringBuilder();

    /** A graph with no edges yet. */
    public Edges() {}

    public Edges add(long from, long to) {
        lines.append(from).append(' ').append(to).append('\n');
        return this;
    }

    public Edges add(long from, long to, double weight) {
        lines.append(from).append(' ').append(to).append(' ').append(weight).append('\n');
        return this;
    }

    byte[] file() {
        return lines.toString().getBytes(StandardCharsets.US_ASCII);
    }
}
