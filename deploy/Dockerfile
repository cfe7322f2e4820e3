# From the root of a checkout: docker build --file deploy/Dockerfile --tag parapet .

FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN PARAPET_REQUIRE_WASM=1 cargo build --release --locked --package parapet

FROM debian:bookworm-slim
# Chromium is for full scans, the fonts for Chinese and Indic text in PDFs, and tini collects the browser's orphaned processes.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates chromium curl fonts-noto-core fonts-wqy-microhei tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/parapet parapet
COPY --from=build /source/target/release/parapet /usr/local/bin/parapet

USER 10001
WORKDIR /var/lib/parapet
VOLUME /var/lib/parapet
ENV PARAPET_ENV=production \
    PARAPET_DATA_DIR=/var/lib/parapet \
    PARAPET_LISTEN=0.0.0.0:8080 \
    PARAPET_METRICS_LISTEN=0.0.0.0:9090
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:9090/ready"]
ENTRYPOINT ["tini", "--", "parapet"]
CMD ["serve"]
