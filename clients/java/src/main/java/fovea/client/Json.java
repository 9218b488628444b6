package fovea.client;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads the daemon's JSON, so that the client needs no library: the JDK has no reader. */
final class Json {
    private final String text;
    private int at;

    private Json(String text) {
        this.text = text;
    }

    static Object parse(String text) {
        return new Json(text).value();
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> object(Object parsed) {
        return (Map<String, Object>) parsed;
    }

    private Object value() {
        if (take("{"))
            return members();
        if (take("["))
            return items();
        if (take("\""))
            return string();
        if (take("true"))
            return true;
        if (take("false"))
            return false;
        return take("null") ? null : number();
    }

    private Map<String, Object> members() {
        Map<String, Object> members = new LinkedHashMap<>();
        while (!take("}")) {
            if (!members.isEmpty())
                expect(",");
            expect("\"");
            String name = string();
            expect(":");
            members.put(name, value());
        }
        return members;
    }

    private List<Object> items() {
        List<Object> items = new ArrayList<>();
        while (!take("]")) {
            if (!items.isEmpty())
                expect(",");
            items.add(value());
        }
        return items;
    }

    private String string() {
        StringBuilder string = new StringBuilder();
        for (char next; (next = text.charAt(at++)) != '"';)
            string.append(next == '\\' ? escaped() : next);
        return string.toString();
    }

    private char escaped() {
        char code = text.charAt(at++);
        if (code == 'u') {
            at += 4;
            return (char) Integer.parseInt(text, at - 4, at, 16);
        }
        int index = "bfnrt".indexOf(code);
        return index < 0 ? code : "\b\f\n\r\t".charAt(index);
    }

    private Number number() {
        int start = at;
        boolean whole = true;
        for (; at < text.length() && "+-0123456789.eE".indexOf(text.charAt(at)) >= 0; at++)
            whole &= ".eE".indexOf(text.charAt(at)) < 0;
        if (whole)
            return Long.parseLong(text, start, at, 10);
        return Double.parseDouble(text.substring(start, at));
    }

    private boolean take(String token) {
        while (at < text.length() && Character.isWhitespace(text.charAt(at)))
            at++;
        boolean found = text.startsWith(token, at);
        at += found ? token.length() : 0;
        return found;
    }

    private void expect(String token) {
        if (!take(token))
            throw new IllegalStateException("The reply is not JSON: expected " + token + " at " +
                                            at);
    }
}
