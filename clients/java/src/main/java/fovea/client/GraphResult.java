package fovea.client;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/**
 * What a graph algorithm found: a value for each of the ascending ids, NaN where a vertex was not
 * reached. The summary has the rest of the reply, such as "count", "weight" and "tree".
 */
public record GraphResult(long[] ids, double[] values, Map<String, Object> summary) {
    static GraphResult of(Map<String, Object> reply) {
        Map<String, Object> summary = new LinkedHashMap<>(reply);
        long[] ids = listOf(summary.remove("ids")).stream().mapToLong(id -> (Long) id).toArray();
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

    private static List<?> listOf(Object value) {
        return value == null ? List.of() : (List<?>) value;
    }

    private static double number(Object value) {
        return value == null ? Double.NaN : ((Number) value).doubleValue();
    }
}
