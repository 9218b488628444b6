package fovea.client;

import java.lang.reflect.Array;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Values as a URL has them. */
final class Urls {
    private Urls() {}

    /** Leaves out a pair whose value is null. */
    static Map<String, Object> pairs(Object... namesAndValues) {
        Map<String, Object> pairs = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            if (i + 1 == namesAndValues.length || !(namesAndValues[i] instanceof String))
                throw new IllegalArgumentException(
                    "Give names and values by turns: \"width\", 800.");
            if (namesAndValues[i + 1] != null)
                pairs.put((String) namesAndValues[i], namesAndValues[i + 1]);
        }
        return pairs;
    }

    static boolean isText(Object value) {
        return value instanceof Number || value instanceof Boolean ||
            value instanceof CharSequence || value instanceof Enum || Matrices.isList(value);
    }

    static String textOf(Object value) {
        if (value instanceof Collection<?> list)
            return textOf(list.toArray());
        if (value.getClass().isArray())
            return IntStream.range(0, Array.getLength(value))
                .mapToObj(i -> textOf(Array.get(value, i)))
                .collect(Collectors.joining(":"));
        if (value instanceof Enum<?> choice)
            return choice.name().toLowerCase(Locale.ROOT);
        return value.toString();
    }

    /** A value within steps, such that it cannot become further parameters or steps. */
    static String quoted(String text) {
        boolean isPlain =
            text.equals(text.strip()) && text.chars().noneMatch(c -> "/,\"".indexOf(c) >= 0);
        return isPlain ? text : '"' + text.replace("\"", "\"\"") + '"';
    }

    /** Keeps the steps' own syntax readable. */
    static String escape(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8)
            .replace("+", "%20")
            .replace("*", "%2A")
            .replace("%7E", "~")
            .replace("%2F", "/")
            .replace("%3A", ":")
            .replace("%2C", ",")
            .replace("%3D", "=");
    }

    static String query(Map<String, Object> options) {
        StringBuilder query = new StringBuilder();
        options.forEach((name, value) -> {
            query.append(query.isEmpty() ? '?' : '&').append(escape(name + "=" + textOf(value)));
        });
        return query.toString();
    }
}
