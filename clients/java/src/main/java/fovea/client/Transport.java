package fovea.client;

import java.io.IOException;
import java.lang.ref.Cleaner;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** Requests over a pool of connections, with retries. Any thread may use it. */
final class Transport {
    private static final String UNIX = "unix:";
    private static final Cleaner CLEANER = Cleaner.create();

    final String url;
    final String token;
    final Duration patience;
    private final URL address;
    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();

    private record Reply(Connection.Head head, Result result) {}

    Transport(String url, String token, Duration patience) {
        String bare = url.strip().replaceAll("/+$", "");
        this.url = bare.startsWith(UNIX) || bare.contains("://") ? bare : "http://" + bare;
        this.token = token.strip();
        this.patience = patience;
        address = parse(bare.startsWith(UNIX) ? "http://localhost" : this.url);
        if (!this.token.matches("[ -~]*"))
            throw new IllegalArgumentException("A token is one line of ASCII.");
        // A SocketChannel that is collected stays open.
        Deque<Connection> pool = idle;
        CLEANER.register(this, () -> pool.forEach(Connection::close));
    }

    /** A URI would have no host where that has an underscore, as a container's name may. */
    private static URL parse(String url) {
        String advice = url + " is not http://HOST:PORT, https://HOST:PORT or unix:PATH.";
        try {
            URL address = URI.create(url).toURL();
            if (address.getProtocol().matches("https?") && !address.getHost().isEmpty())
                return address;
        } catch (IllegalArgumentException | MalformedURLException cause) {
            throw new IllegalArgumentException(advice, cause);
        }
        throw new IllegalArgumentException(advice);
    }

    /** Throws unless the reply is a success. Its body goes into the file, if there is one. */
    Result send(String method, String target, Body body, Path file) {
        Body head = Body.text(headOf(method, target, body));
        Duration waited = Duration.ZERO;
        while (true) {
            Reply reply = exchange(head, body, file);
            if (reply.head().status() < 300)
                return reply.result();
            Duration wait = retryAfter(reply.head());
            if (wait == null || waited.plus(wait).compareTo(patience) > 0)
                throw FoveaException.of(reply.head().status(), reply.result());
            waited = waited.plus(wait);
            pause(wait);
        }
    }

    void closeIdle() {
        for (Connection connection; (connection = idle.poll()) != null;)
            connection.close();
    }

    private String headOf(String method, String target, Body body) {
        String authorization = token.isEmpty() ? "" : "Authorization: Bearer " + token + "\r\n";
        return method + " " + address.getPath() + target + " HTTP/1.1\r\n"
            + "Host: " + address.getAuthority() + "\r\n" + authorization +
            "Content-Type: " + body.mediaType() + "\r\n"
            + "Content-Length: " + body.size() + "\r\n\r\n";
    }

    private Reply exchange(Body head, Body body, Path file) {
        Connection pooled = idle.poll();
        Connection connection = pooled != null ? pooled : connect();
        Connection.Head answer = null;
        try {
            answer = ask(connection, head, body);
            Result result = receive(connection, answer, answer.status() < 300 ? file : null);
            if (connection.isOpen())
                idle.push(connection);
            return new Reply(answer, result);
        } catch (IOException cause) {
            connection.close();
            checkInterrupt();
            if (pooled == null || answer != null)
                throw new FoveaException.Unreachable(
                    "The reply from " + url + " broke off: " + cause.getMessage(), cause);
        } catch (RuntimeException | Error failure) {
            connection.close();
            checkInterrupt();
            throw failure;
        }
        closeIdle(); // the daemon had closed this one as it lay in the pool, and the rest are older
        return exchange(head, body, file);
    }

    private Connection connect() {
        try {
            return url.startsWith(UNIX) ? Connection.unix(url.substring(UNIX.length()))
                                        : Connection.tcp(address);
        } catch (IOException cause) {
            checkInterrupt();
            String advice =
                "Cannot reach %s (%s). Start fovead, or set FOVEA_URL to where it runs.";
            throw new FoveaException.Unreachable(advice.formatted(url, cause.getMessage()), cause);
        }
    }

    private static Connection.Head ask(Connection connection, Body head, Body body)
        throws IOException {
        try {
            connection.write(head);
            connection.write(body);
        } catch (IOException broken) {
            // The daemon may refuse from the headers and hang up. Its reply is still there to read.
            connection.stopWriting();
        }
        return connection.readHead();
    }

    private static Result receive(Connection connection, Connection.Head head, Path file)
        throws IOException {
        if (file == null) {
            String length = head.get("Content-Length");
            Memory memory = new Memory(length.matches("\\d{1,9}") ? Integer.parseInt(length) : 0);
            connection.readBody(head, memory);
            return new Result(head.headers(), memory.bytes(), null);
        }
        try (Draft draft = new Draft(file)) {
            connection.readBody(head, draft::write);
            draft.keep();
        }
        return new Result(head.headers(), null, file);
    }

    /** Null where a retry is not called for. */
    private static Duration retryAfter(Connection.Head head) {
        String text = head.get("Retry-After");
        if (text.isEmpty() || (head.status() != 429 && head.status() != 503))
            return null;
        if (text.matches("\\d{1,9}"))
            return Duration.ofMillis(Math.max(Long.parseLong(text) * 1000, 100));
        try {
            Instant then = DateTimeFormatter.RFC_1123_DATE_TIME.parse(text, Instant::from);
            return Duration.ofSeconds(
                Math.max(Duration.between(Instant.now(), then).toSeconds(), 0) + 1);
        } catch (DateTimeParseException unreadable) {
            return Duration.ofSeconds(1);
        }
    }

    /** Up to a quarter longer, so that those who were refused together do not return together. */
    private static void pause(Duration wait) {
        try {
            Thread.sleep(
                (long) (wait.toMillis() * ThreadLocalRandom.current().nextDouble(1, 1.25)));
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
            checkInterrupt();
        }
    }

    private static void checkInterrupt() {
        if (Thread.currentThread().isInterrupted())
            throw new CancellationException("The request was interrupted.");
    }

    /** Collects a body, with no copy at the end if its size was known. */
    private static final class Memory implements Consumer<ByteBuffer> {
        private byte[] bytes;
        private int size;

        Memory(int capacity) {
            bytes = new byte[capacity];
        }

        @Override
        public void accept(ByteBuffer piece) {
            int count = piece.remaining();
            if (count > bytes.length - size)
                bytes = Arrays.copyOf(bytes, Math.max(Math.addExact(size, count), 2 * size));
            piece.get(bytes, size, count);
            size += count;
        }

        byte[] bytes() {
            return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
        }
    }
}
