package fovea.client;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.StandardSocketOptions;
import java.net.URL;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/**
 * HTTP/1.1 on one socket, for one thread at a time.
 *
 * <p>For 14.6 MB each way, the JDK's HttpClient takes 1.5 to 1.7 times the CPU time even with
 * buffers of 512 KiB (bench/clients/JdkHttp.java). HttpURLConnection is about as fast as this, but
 * when it streams an upload it drops the text of a 401. Neither can reach a Unix socket.
 */
final class Connection implements Closeable {
    private static final int CONNECT_MILLISECONDS = 10_000;
    private static final int LONGEST_LINE = 1 << 16;

    /** A reply up to its body. The headers' names are of any case. */
    record Head(int status, Map<String, String> headers) {
        String get(String name) {
            return headers.getOrDefault(name, "");
        }
    }

    private final SocketChannel socket;
    private ReadableByteChannel in;
    private WritableByteChannel out;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 19);

    private Connection(SocketChannel socket) {
        this.socket = socket;
        in = socket;
        out = socket;
    }

    static Connection unix(String path) throws IOException {
        return new Connection(SocketChannel.open(UnixDomainSocketAddress.of(path)));
    }

    static Connection tcp(URL address) throws IOException {
        int port = address.getPort() >= 0 ? address.getPort() : address.getDefaultPort();
        Connection connection = new Connection(SocketChannel.open());
        try {
            connection.socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
            connection.socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
            connection.socket.socket().connect(new InetSocketAddress(address.getHost(), port),
                                               CONNECT_MILLISECONDS);
            if (address.getProtocol().equals("https"))
                connection.startTls(address.getHost(), port);
            return connection;
        } catch (IOException failure) {
            connection.close();
            throw failure;
        }
    }

    private void startTls(String host, int port) throws IOException {
        SSLSocketFactory factory = (SSLSocketFactory) SSLSocketFactory.getDefault();
        SSLSocket tls = (SSLSocket) factory.createSocket(socket.socket(), host, port, true);
        SSLParameters parameters = tls.getSSLParameters();
        // Without this, any host's certificate would do.
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        tls.setSSLParameters(parameters);
        tls.setSoTimeout(CONNECT_MILLISECONDS);
        tls.startHandshake();
        tls.setSoTimeout(0);
        in = Channels.newChannel(tls.getInputStream());
        out = Channels.newChannel(tls.getOutputStream());
    }

    void write(Body body) throws IOException {
        for (Body.Piece piece : body.pieces()) {
            if (piece.file() == null)
                write(piece.bytes());
            else
                writeFile(piece);
        }
    }

    private void write(byte[] bytes) throws IOException {
        for (int done = 0; done < bytes.length; done += buffer.limit()) {
            buffer.clear()
                .put(bytes, done, Math.min(bytes.length - done, buffer.capacity()))
                .flip();
            while (buffer.hasRemaining())
                out.write(buffer);
        }
    }

    private void writeFile(Body.Piece piece) throws IOException {
        try (FileChannel file = open(piece.file())) {
            for (long done = 0; done < piece.size();) {
                if (file.size() < piece.size())
                    throw new UncheckedIOException(new EOFException(piece.file() + " has shrunk"));
                done += file.transferTo(done, piece.size() - done, out);
            }
        }
    }

    /** Its failure is unchecked, so that it is not taken for the socket's. */
    private static FileChannel open(Path file) {
        try {
            return FileChannel.open(file);
        } catch (IOException cause) {
            throw new UncheckedIOException("Cannot read " + file, cause);
        }
    }

    /** Gives up an upload, so that the daemon does not wait for the rest, nor we for it. */
    void stopWriting() {
        try {
            socket.shutdownOutput();
        } catch (IOException ignored) {
            // It is broken already.
        }
    }

    /** Passes over interim replies, such as a proxy's 100. */
    Head readHead() throws IOException {
        buffer.clear().flip();
        Head head = readAnyHead();
        while (head.status() < 200)
            head = readAnyHead();
        return head;
    }

    private Head readAnyHead() throws IOException {
        String first = readLine();
        if (!first.matches("HTTP/1\\.[01] [1-5]\\d\\d.*"))
            throw new ProtocolException("it is not HTTP");
        Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (String line = readLine(); !line.isEmpty(); line = readLine())
            addHeader(headers, line);
        return new Head(Integer.parseInt(first.substring(9, 12)), headers);
    }

    static void addHeader(Map<String, String> headers, String line) {
        int colon = line.indexOf(':');
        if (colon > 0)
            headers.put(line.substring(0, colon), line.substring(colon + 1).strip());
    }

    /** Hands the body to the sink, which must take all of each piece. */
    void readBody(Head head, Consumer<ByteBuffer> sink) throws IOException {
        if (head.get("Transfer-Encoding").equalsIgnoreCase("chunked")) {
            for (long size; (size = number(readLine().split(";", 2)[0], 16)) > 0; readLine())
                read(size, sink);
            while (!readLine().isEmpty())
                continue;
        } else if (!head.get("Content-Length").isEmpty()) {
            read(number(head.get("Content-Length"), 10), sink);
        } else if (head.status() != 204 && head.status() != 304) {
            while (fill())
                sink.accept(buffer);
            close();
        }
        if (head.get("Connection").equalsIgnoreCase("close"))
            close();
    }

    private static long number(String text, int radix) throws ProtocolException {
        try {
            return Long.parseUnsignedLong(text.strip(), radix);
        } catch (NumberFormatException cause) {
            throw new ProtocolException("its length is no number");
        }
    }

    private void read(long size, Consumer<ByteBuffer> sink) throws IOException {
        for (long left = size; left > 0;) {
            if (!fill())
                throw new EOFException(left + " bytes are missing");
            int count = (int) Math.min(left, buffer.remaining());
            sink.accept(buffer.slice(buffer.position(), count));
            buffer.position(buffer.position() + count);
            left -= count;
        }
    }

    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        while (line.length() < LONGEST_LINE) {
            if (!fill())
                throw new EOFException("the connection was closed");
            char next = (char) (buffer.get() & 0xff);
            if (next == '\n')
                return line.toString().stripTrailing();
            line.append(next);
        }
        throw new ProtocolException("a header is too long");
    }

    /** False at the end of the stream. */
    private boolean fill() throws IOException {
        if (!buffer.hasRemaining()) {
            in.read(buffer.clear());
            buffer.flip();
        }
        return buffer.hasRemaining();
    }

    boolean isOpen() {
        return socket.isOpen();
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException ignored) {
            // There is nothing in it to lose.
        }
    }
}
