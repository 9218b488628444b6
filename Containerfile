# UNTESTED: no container engine has built this file yet. docs/operating.md has the commands.
# For an image without CUDA, set both BUILDER and RUNTIME to ubuntu:24.04.
ARG BUILDER=nvidia/cuda:13.0.0-devel-ubuntu24.04
ARG RUNTIME=nvidia/cuda:13.0.0-runtime-ubuntu24.04

FROM ${BUILDER} AS build
WORKDIR /src
COPY scripts/common.sh scripts/packages.txt scripts/
RUN bash -c 'source scripts/common.sh && install_packages build fleet package'
COPY . .
RUN cmake -B build -G Ninja && cmake --build build --target package

FROM ${RUNTIME}
RUN --mount=from=build,source=/src/build,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/fovea_*.deb libhiredis1.1.0 \
        ca-certificates \
    && rm -rf /var/lib/apt/lists \
    && useradd --system --uid 8420 fovea \
    && install -d -o fovea -m 700 /var/lib/fovea /var/cache/fovea
USER 8420
# Beyond loopback, the daemon needs --token-file or --allow-anonymous.
ENV FOVEA_LISTEN=0.0.0.0:8420 FOVEA_STATE_DIR=/var/lib/fovea FOVEA_CACHE_DIR=/var/cache/fovea
# With video, NVIDIA's runtime brings in the library that decodes WebP and HEIC.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
VOLUME /var/lib/fovea
EXPOSE 8420
ENTRYPOINT ["fovead"]
