/** A client of the Fovea daemon. Begin at {@link fovea.client.Fovea}. */
// clang-format off
module fovea.client {
    requires transitive java.desktop;
    exports fovea.client;
}
