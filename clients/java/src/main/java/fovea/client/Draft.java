package fovea.client;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.UUID;

/** A hidden file that takes its target's place once it is kept, and else is removed. */
final class Draft implements AutoCloseable {
    private Path target;
    private Path hidden; // null for a device or a pipe, which cannot be replaced
    private final FileChannel file;

    Draft(Path path) {
        target = path;
        try {
            if (Files.exists(path) && !Files.isRegularFile(path)) {
                file = FileChannel.open(path, WRITE);
                return;
            }
            target = Files.exists(path) ? path.toRealPath() : path;
            hidden = target.resolveSibling(".fovea-" + UUID.randomUUID());
            file = FileChannel.open(hidden, WRITE, CREATE_NEW);
        } catch (IOException cause) {
            throw cannotWrite(cause);
        }
    }

    void write(ByteBuffer bytes) {
        try {
            while (bytes.hasRemaining())
                file.write(bytes);
        } catch (IOException cause) {
            throw cannotWrite(cause);
        }
    }

    void keep() {
        try {
            file.close();
            if (hidden == null)
                return;
            var modes = Files.getFileAttributeView(hidden, PosixFileAttributeView.class);
            if (modes != null && Files.exists(target))
                modes.setPermissions(Files.getPosixFilePermissions(target));
            Files.move(hidden, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException cause) {
            throw cannotWrite(cause);
        }
    }

    @Override
    public void close() {
        try (file) {
            if (hidden != null)
                Files.deleteIfExists(hidden);
        } catch (IOException cause) {
            throw cannotWrite(cause);
        }
    }

    private UncheckedIOException cannotWrite(IOException cause) {
        return new UncheckedIOException("Cannot write " + target, cause);
    }
}
