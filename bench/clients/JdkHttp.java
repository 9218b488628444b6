import com.sun.management.OperatingSystemMXBean;
import fovea.client.Fovea;
import java.lang.management.ManagementFactory;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Compares the Java client's own HTTP with the JDK's two, tuned: the process's CPU time for sending
 * a file and saving a reply of the same size. Arguments: the daemon's URL, an 8-bit NPY, an output.
 */
public final class JdkHttp {
    private static final int ROUNDS = 7, REQUESTS = 20, BUFFER_BYTES = 1 << 19;

    private JdkHttp() {}

    public static void main(String[] words) throws Exception {
        System.setProperty("jdk.httpclient.bufsize", String.valueOf(BUFFER_BYTES));
        URI target = URI.create(words[0] + "/v1/run/convert?format=npy&depth=8");
        Path in = Path.of(words[1]), out = Path.of(words[2]);
        Fovea fovea = Fovea.at(words[0]);
        HttpClient jdk = HttpClient.newBuilder()
                             .version(HttpClient.Version.HTTP_1_1)
                             .executor(Runnable::run)
                             .build();
        HttpRequest request =
            HttpRequest.newBuilder(target).POST(HttpRequest.BodyPublishers.ofFile(in)).build();

        Map<String, Callable<?>> ways = new LinkedHashMap<>();
        ways.put("Fovea",
                 () -> fovea.image(in).option("format", "npy").option("depth", 8).save(out));
        ways.put("HttpClient", () -> jdk.send(request, HttpResponse.BodyHandlers.ofFile(out)));
        ways.put("HttpURLConnection", () -> viaUrlConnection(target, in, out));
        var system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        for (var way : ways.entrySet()) {
            double[] milliseconds = new double[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                long before = system.getProcessCpuTime();
                for (int i = 0; i < REQUESTS; i++) {
                    Files.deleteIfExists(out);
                    way.getValue().call();
                }
                milliseconds[round] = (system.getProcessCpuTime() - before) / 1e6 / REQUESTS;
            }
            if (Files.size(out) != Files.size(in))
                throw new IllegalStateException(way.getKey() + " saved another reply.");
            Arrays.sort(milliseconds);
            System.out.printf("%-18s %5.1f ms%n", way.getKey(), milliseconds[ROUNDS / 2]);
        }
    }

    private static Object viaUrlConnection(URI target, Path in, Path out) throws Exception {
        HttpURLConnection connection = (HttpURLConnection) target.toURL().openConnection();
        connection.setDoOutput(true);
        connection.setFixedLengthStreamingMode(Files.size(in));
        byte[] buffer = new byte[BUFFER_BYTES];
        try (var from = Files.newInputStream(in); var to = connection.getOutputStream()) {
            for (int count; (count = from.read(buffer)) > 0;)
                to.write(buffer, 0, count);
        }
        try (var from = connection.getInputStream(); var to = Files.newOutputStream(out)) {
            for (int count; (count = from.read(buffer)) > 0;)
                to.write(buffer, 0, count);
        }
        return out;
    }
}
