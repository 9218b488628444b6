package fovea.client;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.imageio.ImageIO;

/** A reply: a file, with the findings and timings that came along. */
public final class Result {
    private static final Pattern TIMING = Pattern.compile("(\\w+);[^,]*?dur=([\\d.]+)");
    private static final Pattern BOUNDARY = Pattern.compile("boundary=\"?([^\";]+)");
    private static final Pattern NAME = Pattern.compile(" name=\"([^\"]*)\"");

    private final Map<String, String> headers;
    private final byte[] bytes;
    private final Path file;

    Result(Map<String, String> headers, byte[] bytes, Path file) {
        this.headers = headers;
        this.bytes = bytes;
        this.file = file;
    }

    /** The file's bytes, not a copy. Those of a result that was saved as it came are read back. */
    public byte[] bytes() {
        try {
            return file == null ? bytes : Files.readAllBytes(file);
        } catch (IOException cause) {
            throw new UncheckedIOException("Cannot read " + file, cause);
        }
    }

    /** Such as "png", "npy" or "json". */
    public String format() {
        return header("Content-Type").replaceAll("^[^/]*/(x-)?|;.*", "");
    }

    /**
     * All of a JSON reply; beside an image, the steps' scalar findings. Values are Long, Double,
     * Boolean, String, List, Map or null. A list, as from page=all, is under "pages".
     */
    public Map<String, Object> findings() {
        String text =
            format().endsWith("json") ? new String(bytes(), UTF_8) : header("Fovea-Report");
        Object found = Json.parse(text.isEmpty() ? "{}" : text);
        return found instanceof Map ? Json.object(found) : Map.of("pages", found);
    }

    /** How the input was irregular, if it was read all the same. */
    public Optional<String> warning() {
        return Optional.ofNullable((String) findings().get("warning"));
    }

    /** Whether a list stopped at its limit. */
    public boolean truncated() {
        return Boolean.TRUE.equals(findings().get("truncated"));
    }

    /** Present if a quantity was fitted into integers: value = sample * scale + offset. */
    public OptionalDouble scale() {
        return number("scale");
    }

    public OptionalDouble offset() {
        return number("offset");
    }

    private OptionalDouble number(String name) {
        return findings().get(name) instanceof Number found ? OptionalDouble.of(found.doubleValue())
                                                            : OptionalDouble.empty();
    }

    /** For calls that give the caller no findings. */
    Result logged() {
        Consumer<String> log = text -> System.getLogger("fovea.client").log(Level.WARNING, text);
        warning().ifPresent(log);
        if (scale().isPresent())
            log.accept("Scaled to fit: value = sample * %s + %s".formatted(scale().getAsDouble(),
                                                                           offset().orElse(0)));
        if (truncated())
            log.accept("A list was truncated. Raise its step's limit for the rest.");
        return this;
    }

    /** Null unless this is an NPY of two or four channels. */
    Boolean hasAlpha() {
        return format().equals("npy") ? (Boolean) findings().get("has_alpha") : null;
    }

    /** The axes and the voxel size of an NPY that is a stack. */
    Map<String, Object> stack() {
        Map<String, Object> facts = new TreeMap<>(format().equals("npy") ? findings() : Map.of());
        facts.keySet().retainAll(List.of("axes", "voxel"));
        return facts;
    }

    /** Whether this is an NPY whose axes are not those of an image. */
    boolean isStack() {
        return !stack().getOrDefault("axes", "yx").toString().matches("yxc?");
    }

    /** As hasAlpha, but also null where the daemon would guess it. */
    Boolean unusualAlpha() {
        Boolean known = hasAlpha();
        Npy array = known == null ? null : Npy.parse(bytes());
        return known == null || known == Npy.hasAlphaByDefault(array.type(), array.shape()) ? null
                                                                                            : known;
    }

    /** The daemon's milliseconds in queue, decode, compute and encode. */
    public Map<String, Double> timing() {
        Map<String, Double> timing = new LinkedHashMap<>();
        for (Matcher entry = TIMING.matcher(header("Server-Timing")); entry.find();)
            timing.put(entry.group(1), Double.valueOf(entry.group(2)));
        return timing;
    }

    /** "cuda" or "cpu". */
    public String backend() {
        return header("Fovea-Backend");
    }

    /** The image in an NPY reply of 8 or 16 bits, or in any format that ImageIO reads. */
    public BufferedImage image() {
        if (isStack())
            throw new IllegalStateException("This result is a stack. Ask for its samples.");
        if (Boolean.FALSE.equals(hasAlpha()))
            throw new IllegalStateException(
                "This result's last channel is not alpha. Ask for its samples.");
        if (format().equals("npy"))
            return Images.decode(Npy.parse(bytes()));
        try {
            BufferedImage image = ImageIO.read(new ByteArrayInputStream(bytes()));
            if (image == null)
                throw new IllegalStateException("ImageIO does not read " + format() + ".");
            return image;
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
    }

    /** The numbers in an NPY reply, as floats. */
    public Samples samples() {
        if (!format().equals("npy"))
            throw new IllegalStateException("This result is " + format() + ". Ask for format npy.");
        Samples samples = Npy.parse(bytes()).samples().with(stack());
        return Boolean.TRUE.equals(hasAlpha()) ? samples.withAlpha() : samples;
    }

    /** Writes the file as it is, whole or not at all. */
    public void save(Path target) {
        try (Draft draft = new Draft(target)) {
            draft.write(ByteBuffer.wrap(bytes()));
            draft.keep();
        }
    }

    /** Those of a multipart reply by name. Any other reply is one result, named "result". */
    Map<String, Result> parts() {
        Matcher boundary = BOUNDARY.matcher(header("Content-Type"));
        if (!boundary.find())
            return Map.of("result", this);
        String text = new String(bytes, ISO_8859_1); // a char for each byte
        String delimiter = "\r\n--" + boundary.group(1);
        Map<String, Result> parts = new LinkedHashMap<>();
        for (int start = 0, end; (end = text.indexOf(delimiter, start + 1)) >= 0; start = end) {
            int gap = text.indexOf("\r\n\r\n", start);
            Map<String, String> own = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            own.putAll(headers);
            text.substring(start, gap).lines().forEach(line -> Connection.addHeader(own, line));
            Matcher name = NAME.matcher(own.getOrDefault("Content-Disposition", ""));
            if (name.find())
                parts.put(name.group(1),
                          new Result(own, Arrays.copyOfRange(bytes, gap + 4, end), null));
        }
        return parts;
    }

    private String header(String name) {
        return headers.getOrDefault(name, "");
    }

    @Override
    public String toString() {
        return "Result[" + format() +
            (file == null ? ", " + bytes.length + " bytes]" : " in " + file + "]");
    }
}
