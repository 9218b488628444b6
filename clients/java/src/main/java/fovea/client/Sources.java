package fovea.client;

import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** URLs of a site's images, signed without a call to the daemon. */
public final class Sources {
    private Sources() {}

    /**
     * The path and query of a file such as "shop/2026/hat.heic", to put after the daemon's or the
     * CDN's address. The query's names and values come by turns: "steps", "resize:width=640".
     */
    public static String url(String path, Object... query) {
        String file = Urls.escape(path.replaceFirst("^/+", ""))
                          .replace(":", "%3A")
                          .replace(",", "%2C")
                          .replace("=", "%3D");
        return "/v1/sources/" + file + Urls.query(Urls.pairs(query));
    }

    /**
     * The same, signed with the text of the daemon's signing-key-file. For a URL that ends, add
     * "expires" and the Unix seconds to the query.
     */
    public static String signedUrl(String key, String path, Object... query) {
        if (key == null || key.isBlank())
            throw new IllegalArgumentException(
                "The key is empty. Give the text of signing-key-file.");
        String target = url(path, query);
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key.trim().getBytes(StandardCharsets.UTF_8), "HmacSHA256"));
            byte[] signature = mac.doFinal(target.getBytes(StandardCharsets.UTF_8));
            return target + (target.contains("?") ? "&" : "?") +
                "signature=" + HexFormat.of().formatHex(signature);
        } catch (GeneralSecurityException cause) {
            throw new IllegalStateException("Every Java platform has HmacSHA256.", cause);
        }
    }
}
