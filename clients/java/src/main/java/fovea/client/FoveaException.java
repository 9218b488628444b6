package fovea.client;

import java.util.Map;
import java.util.Optional;

/** A request failed. The message is the daemon's detail: the cause and the way out. */
@SuppressWarnings("serial")
public class FoveaException extends RuntimeException {
    private record Problem(int status, String detail, String step, String parameter)
        implements java.io.Serializable {}

    private final Problem problem;

    private FoveaException(Problem problem) {
        super(problem.detail());
        this.problem = problem;
    }

    /** HTTP's, or 0 where there was no whole reply. */
    public int status() {
        return problem.status();
    }

    /** The step at fault, where one is. */
    public Optional<String> step() {
        return Optional.ofNullable(problem.step());
    }

    /** The parameter at fault, where one is. */
    public Optional<String> parameter() {
        return Optional.ofNullable(problem.parameter());
    }

    static FoveaException of(int status, Result reply) {
        Map<String, Object> said =
            reply.format().equals("problem+json") ? reply.findings() : Map.of();
        Object detail = said.getOrDefault("detail", "The server answered " + status + ".");
        var problem = new Problem(status, detail.toString(), (String) said.get("step"),
                                  (String) said.get("parameter"));
        if (status == 400)
            return new BadRequest(problem);
        if (status == 401 || status == 403)
            return new Denied(problem);
        if (status == 404)
            return new NotFound(problem);
        if (status == 413 || status == 415 || status == 422)
            return new BadInput(problem);
        if (status == 429 || status == 503)
            return new Busy(problem);
        return status == 504 ? new TimedOut(problem) : new FoveaException(problem);
    }

    /** There was no whole reply. */
    public static final class Unreachable extends FoveaException {
        Unreachable(String detail, Throwable cause) {
            super(new Problem(0, detail, null, null));
            initCause(cause);
        }
    }

    /** An unknown operation or parameter, or a bad value (400). */
    public static final class BadRequest extends FoveaException {
        private BadRequest(Problem problem) {
            super(problem);
        }
    }

    /** The token is missing or not valid (401, 403). */
    public static final class Denied extends FoveaException {
        private Denied(Problem problem) {
            super(problem);
        }
    }

    /** There is no such path or stored image (404). */
    public static final class NotFound extends FoveaException {
        private NotFound(Problem problem) {
            super(problem);
        }
    }

    /** A file is too large, damaged, or of no use to a step (413, 415, 422). */
    public static final class BadInput extends FoveaException {
        private BadInput(Problem problem) {
            super(problem);
        }
    }

    /** The daemon still asked for a retry when the client's patience ended (429, 503). */
    public static final class Busy extends FoveaException {
        private Busy(Problem problem) {
            super(problem);
        }
    }

    /** The job passed its deadline (504). */
    public static final class TimedOut extends FoveaException {
        private TimedOut(Problem problem) {
            super(problem);
        }
    }
}
