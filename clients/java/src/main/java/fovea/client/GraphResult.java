package fovea.client;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.LongStream;

/**
 * What a graph algorithm found: a value for each of the ascending ids, NaN where a vertex was not
 * reached. The summary has the rest of the reply, such as "count", "weight" and "tree". Where the
 * vertices have names, the ids only count them from 0, and the names are the summary's "ids".
 */
public record GraphResult(long[] ids, double[] values, Map<String, Object> summary) {
    static GraphResult of(Map<String, Object> reply) {
        Map<String, Object> summary = new LinkedHashMap<>(reply);
        List<?> listed = listOf(summary.get("ids"));
        long[] ids =
            listed.stream().anyMatch(String.class ::isInstance)
                ? LongStream.range(0, listed.size()).toArray()
                : listOf(summary.remove("ids")).stream().mapToLong(id -> (Long) id).toArray();
        double[] values =
            listOf(summary.remove("values")).stream().mapToDouble(GraphResult::number).toArray();
        return new GraphResult(ids, values, summary);
    }

    /** The value of one vertex. */
    public double valueOf(long id) {
        int index = Arrays.binarySearch(ids, id);
        if (index < 0)
            throw new NoSuchElementException("The graph has no vertex " + id + ".");
        return values[index];
    }

    /** The name of each vertex, or none if the file numbers them. */
    public List<String> names() {
        return listOf(summary.get("ids")).stream().map(String::valueOf).toList();
    }

    /** The value of the vertex of this name. */
    public double valueOf(String name) {
        int index = listOf(summary.get("ids")).indexOf(name);
        if (index < 0)
            throw new NoSuchElementException("The graph has no vertex " + name + ".");
        return values[index];
    }

    private static List<?> listOf(Object value) {
        return value == null ? List.of() : (List<?>) value;
    }

    private static double number(Object value) {
        return value == null ? Double.NaN : ((Number) value).doubleValue();
    }
}
