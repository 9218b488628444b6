import fovea.client.Sources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** For test_signing.py. Each line of the file has a key, a path and the query, parted by tabs. */
public final class Sign {
    private Sign() {}

    public static void main(String[] words) throws IOException {
        for (String line : Files.readAllLines(Path.of(words[0]))) {
            String[] cells = line.split("\t");
            Object[] query = Arrays.copyOfRange(cells, 2, cells.length);
            System.out.println(Sources.signedUrl(cells[0], cells[1], query));
        }
    }
}
