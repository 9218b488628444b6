import fovea.client.Edges;
import fovea.client.Fovea;
import fovea.client.FoveaException;
import fovea.client.GraphResult;
import fovea.client.Pipeline;
import fovea.client.Result;
import fovea.client.Samples;
import java.awt.image.BufferedImage;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;

/** test_java.py runs each public method by its name, in a folder that holds in.png. */
public final class Checks {
    private static final Fovea FOVEA = Fovea.fromEnvironment();
    private static final Path IN = Path.of("in.png");

    private Checks() {}

    public static void main(String[] words) throws IOException, ReflectiveOperationException {
        if (words[0].equals("--cancel"))
            cancelOnCue(words[1]);
        else
            Checks.class.getMethod(words[0]).invoke(null);
    }

    public static void picturesOfEveryTypeComeBackTheSame() throws IOException {
        BufferedImage photo = ImageIO.read(new File("in.png"));
        for (int type = BufferedImage.TYPE_INT_RGB; type <= BufferedImage.TYPE_BYTE_INDEXED;
             type++) {
            BufferedImage whole = new BufferedImage(30, 20, type);
            for (int i = 0; i < 600; i++)
                whole.setRGB(i % 30, i / 30, photo.getRGB(i % 30, i / 30) ^ (i % 200) << 24);
            BufferedImage part = whole.getSubimage(3, 2, 21, 13);
            same(colors(part), colors(FOVEA.image(part).image()));
        }
        int[] negative = Arrays.stream(colors(photo)).map(argb -> argb ^ 0xffffff).toArray();
        same(negative, colors(FOVEA.image(IN).step("invert").image()));
        same(negative, colors(FOVEA.image(photo).step("invert").run().image()));
    }

    public static void aBatchTakesAListOrAStack() {
        Samples stack = Samples.of(new float[] {1, 2, 3, 4, 5, 6}, 3, 1, 2);
        Samples doubled = FOVEA.batch(stack).step("multiply", "value", 2).samples();
        same(stack.shape(), doubled.shape());
        same(new float[] {2, 4, 6, 8, 10, 12}, doubled.data());
        List<Result> results = FOVEA.batch(List.of(IN, IN)).step("invert").run();
        same(FOVEA.image(IN).step("invert").run().bytes(), results.get(1).bytes());
        Runnable bad = () -> FOVEA.batch(List.of(IN, new byte[] {0, 1})).run();
        same(true, thrown(FoveaException.BadInput.class, bad).getMessage().contains("item 1"));
    }

    public static void aVolumeKeepsItsAxesAndItsVoxel() {
        Samples volume = Samples.volume(new float[][][] {{{1, 8}}, {{3, 4}}}).withVoxel(1, 2, 2);
        Pipeline deeper = FOVEA.image(volume).step("resize", "planes", 4, "filter", "point");
        same(new int[] {4, 1, 2}, deeper.samples().shape());
        same("zyx", deeper.samples().axes());
        Result flat =
            FOVEA.image(deeper.samples()).step("project:axis=y").option("format", "npy").run();
        same(new float[] {1, 8, 1, 8, 3, 4, 3, 4}, flat.samples().data());
        same("0.5:2", flat.findings().get("voxel"));
        float[][][] kernel = {{{1}}, {{1}}, {{1}}};
        same(new float[] {4, 12, 4, 12},
             FOVEA.image(volume).step("convolve", "kernel", kernel, "border", "zero").floats());
        thrown(FoveaException.BadInput.class, deeper::image);
    }

    public static void grayKeepsItsValuesAndItsDepth() {
        BufferedImage gray = new BufferedImage(2, 1, BufferedImage.TYPE_USHORT_GRAY);
        gray.getRaster().setPixels(0, 0, 2, 1, new int[] {1, 40000});
        BufferedImage result = FOVEA.image(gray).step("invert").image();
        same(BufferedImage.TYPE_USHORT_GRAY, result.getType());
        same(new int[] {65534, 25535}, result.getRaster().getPixels(0, 0, 2, 1, (int[]) null));
    }

    public static void labelsComeAsAPictureInColors() {
        Pipeline blobs = FOVEA.image(Samples.of(new float[] {1, 0, 1}, 1, 3)).step("label");
        same(new float[] {1, 0, 2}, blobs.floats());
        same(3L, Arrays.stream(colors(blobs.image())).distinct().count());
    }

    public static void floatsAndSpectra() {
        float[] odd = {0.1f, -3e20f, 1e-30f, 7, 8, 9};
        Samples turned = FOVEA.image(Samples.of(odd, 2, 3)).step("transpose").samples();
        same(new int[] {3, 2}, turned.shape());
        same(new float[] {0.1f, 7, -3e20f, 8, 1e-30f, 9}, turned.data());
        float[] signal = {1, 2, 3, 4}, spectrum = {10, 0, -2, 2, -2, 0, -2, -2};
        near(spectrum, FOVEA.fft(signal));
        near(signal, FOVEA.ifft(spectrum));
    }

    public static void parametersOfEachType() {
        Pipeline pixel = FOVEA.image(Samples.of(new float[] {1, 2, 3}, 1, 1, 3));
        near(new float[] {2, 4, 3.00001f},
             pixel.step("add", "value", List.of(1, 2, 1e-5)).floats());
        near(new float[] {2, 6, 12}, pixel.step("multiply", "value", new int[] {2, 3, 4}).floats());
        near(new float[] {2, 8, 18},
             pixel.step("add", "other", pixel).step("multiply", "other", pixel).floats());
        same(1L,
             pixel.step("resize:width=9", "enlarge", false, "fit", null).findings().get("width"));
        Map<String, Object> found =
            FOVEA.image(IN).step("subtract", "other", IN).step("stats").findings();
        same(List.of(0.0, 0.0, 0.0), found.get("max"));
        same("linear", FOVEA.operations().get("gaussian").get("family"));
    }

    public static void aMatrixKeepsItsShape() {
        Pipeline dot = FOVEA.image(Samples.of(new float[] {0, 0, 0, 0, 1, 0, 0, 0, 0}, 3, 3));
        float[] column = {0, 1, 0, 0, 2, 0, 0, 4, 0}, row = {0, 0, 0, 1, 2, 4, 0, 0, 0};
        for (String name : List.of("kernel", "values")) {
            near(column, dot.step("convolve", name, new float[][] {{1}, {2}, {4}}).floats());
            near(row, dot.step("convolve", name, List.of(List.of(1, 2, 4))).floats());
            near(row, dot.step("convolve", name, new double[] {1, 2, 4}).floats());
            thrown(IllegalArgumentException.class,
                   dot.step("convolve", name, new int[][] {{1}, {2, 3}})::run);
        }
    }

    public static void alphaTravelsWithItsSamples() {
        Samples data = Samples.of(new float[] {1, 0, 0, 0.4f}, 1, 1, 4);
        near(new float[] {0, 1, 1, 0.6f}, FOVEA.image(data).step("invert").floats());
        Pipeline clear = FOVEA.image(data.withAlpha());
        near(new float[] {1, 0.6f, 0.6f}, FOVEA.image(clear.samples()).step("flatten").floats());
        Pipeline black = FOVEA.image(Samples.of(new float[3], 1, 1, 3));
        near(new float[] {0.4f, 0, 0}, black.step("composite", "overlay", clear).floats());
        BufferedImage deep = clear.option("depth", 16).image();
        near(new float[] {1, 0.6f, 0.6f}, FOVEA.image(deep).step("flatten").floats());
        thrown(FoveaException.BadInput.class, FOVEA.image(data)::image);
    }

    public static void noticesHaveAccessors() throws IOException {
        Result fitted =
            FOVEA.image(Samples.of(new float[] {200, 4000}, 1, 2)).option("format", "png").run();
        double top = fitted.image().getRaster().getSample(1, 0, 0) * fitted.scale().getAsDouble() +
                     fitted.offset().getAsDouble();
        same(4000L, Math.round(top));
        same(false, fitted.warning().isPresent() || fitted.truncated());
        byte[] file = Files.readAllBytes(IN);
        same(true, FOVEA.image(Arrays.copyOf(file, file.length - 12)).run().warning().isPresent());
        same(true, FOVEA.image(IN).step("corners", "limit", 1).run().truncated());
    }

    public static void errorsAreTyped() {
        var bad = thrown(FoveaException.BadRequest.class,
                         () -> FOVEA.image(IN).step("gaussian", "sigma", "\"\u00e9\"").run());
        same("400 gaussian sigma",
             bad.status() + " " + bad.step().get() + " " + bad.parameter().get());
        same(true, bad.getMessage().contains("\"\"\u00e9\"\""));
        var later = thrown(CompletionException.class, FOVEA.image(new byte[9]).runAsync()::join);
        same(FoveaException.BadInput.class, later.getCause().getClass());
        thrown(UncheckedIOException.class, FOVEA.image(Path.of("absent.png"))::run);
        thrown(UncheckedIOException.class, () -> FOVEA.image(IN).save(Path.of("no/out.png")));
        thrown(IllegalArgumentException.class, () -> FOVEA.image(IN).step("resize", 800));
        thrown(IllegalArgumentException.class, () -> Samples.of(new float[5], 2, 3));
    }

    public static void futuresRunSideBySide() {
        Pipeline signal = FOVEA.signal(new float[] {1, 2});
        List<CompletableFuture<float[]>> futures =
            IntStream.range(0, 50)
                .mapToObj(k -> signal.step("add", "value", k).floatsAsync())
                .toList();
        for (int k = 0; k < futures.size(); k++)
            same(new float[] {1 + k, 2 + k}, futures.get(k).join());
    }

    public static void severalOutputs() {
        String pipeline = "{\"outputs\": {\"twice.npy\": \"add\", \"stats.json\": \"stats\"}}";
        float[] signal = {1, 3};
        Map<String, Result> results =
            FOVEA.outputs(pipeline, Map.of("image", signal, "other", signal));
        same(new float[] {2, 6}, results.get("twice.npy").samples().data());
        same(List.of(2.0), results.get("stats.json").findings().get("mean"));
    }

    public static void graphs() throws IOException {
        Path named = Files.writeString(Path.of("named.csv"), "ann,bo\nbo,cy\n");
        GraphResult hops = FOVEA.graph("bfs", named, "source", "ann");
        same(List.of("ann", "bo", "cy"), hops.names());
        same(2.0, hops.valueOf("cy"));
        long far = 1L << 53;
        Edges edges = new Edges().add(1, 2, 0.5).add(2, far, 2).add(1, far, 4);
        GraphResult paths = FOVEA.graph("sssp", edges, "source", 2);
        same(new long[] {1, 2, far}, paths.ids());
        same(new double[] {Double.NaN, 0, 2}, paths.values());
        same(2.0, paths.valueOf(far));
        same(1L, FOVEA.graph("components", edges).summary().get("count"));
    }

    public static void aClientThatIsDroppedClosesItsConnections() throws InterruptedException {
        FOVEA.device();
        int before = openFiles();
        for (int i = 0; i < 20; i++)
            Fovea.fromEnvironment().device();
        for (int tries = 0; tries < 100 && openFiles() > before + 5; tries++) {
            System.gc();
            Thread.sleep(50);
        }
        same(true, openFiles() <= before + 5);
    }

    public static void anAddressIsCheckedButMayHaveAnUnderscore() {
        Fovea.at("http://fovea_1:8420");
        for (String url : List.of("ftp://host", "http://:80", "http://a b", "http://a\r\nB: c"))
            same(true, thrown(IllegalArgumentException.class, () -> Fovea.at(url))
                           .getMessage()
                           .contains("HOST:PORT"));
        thrown(IllegalArgumentException.class, () -> FOVEA.withToken("a\r\nB: c"));
    }

    private static int openFiles() {
        return new File("/proc/self/fd").list().length;
    }

    /** Cancels at the first byte of standard input, and ends at the next. */
    private static void cancelOnCue(String steps) throws IOException {
        CompletableFuture<Result> future = FOVEA.image(IN).step(steps).runAsync();
        System.in.read();
        future.cancel(true);
        System.in.read();
    }

    private static int[] colors(BufferedImage picture) {
        int width = picture.getWidth();
        return picture.getRGB(0, 0, width, picture.getHeight(), null, 0, width);
    }

    private static void same(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual))
            throw new AssertionError(Arrays.deepToString(new Object[] {expected, actual}));
    }

    private static void near(float[] expected, float[] actual) {
        same(expected.length, actual.length);
        for (int i = 0; i < expected.length; i++)
            if (!(Math.abs(expected[i] - actual[i]) < 2e-6))
                same(expected, actual);
    }

    private static <T> T thrown(Class<T> kind, Runnable call) {
        try {
            call.run();
        } catch (RuntimeException failure) {
            return kind.cast(failure);
        }
        throw new AssertionError("no " + kind);
    }
}
