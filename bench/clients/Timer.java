import fovea.client.Fovea;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Scanner;

/** For each line "STEPS INPUT OUTPUT", makes that request and prints its wall and CPU seconds. */
public final class Timer {
    private Timer() {}

    public static void main(String[] unused) {
        Fovea fovea = Fovea.fromEnvironment();
        var system = ManagementFactory.getThreadMXBean();
        for (Scanner words = new Scanner(System.in); words.hasNext();) {
            String steps = words.next();
            Path input = Path.of(words.next()), output = Path.of(words.next());
            long wall = System.nanoTime(), cpu = system.getCurrentThreadCpuTime();
            fovea.image(input).step(steps).save(output);
            wall = System.nanoTime() - wall;
            cpu = system.getCurrentThreadCpuTime() - cpu;
            System.out.println(wall / 1e9 + " " + cpu / 1e9);
        }
    }
}
