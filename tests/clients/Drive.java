import fovea.client.Fovea;
import java.nio.file.Path;
import java.time.Duration;

/** For test_every_client.py. Arguments: steps, patience, input, outputs. */
public final class Drive {
    private Drive() {}

    public static void main(String[] words) {
        Duration patience = Duration.ofSeconds(Long.parseLong(words[1]));
        Fovea fovea = Fovea.fromEnvironment().withPatience(patience);
        for (int i = 3; i < words.length; i++)
            fovea.image(Path.of(words[2])).step(words[0]).save(Path.of(words[i]));
    }
}
