# docker build -t fettle .
# docker run --rm -p 127.0.0.1:7457:7457 fettle

ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY deploy/install-packages.sh deploy/packages.txt deploy/
RUN deploy/install-packages.sh build
COPY . .
RUN deploy/build.sh -DFETTLE_TESTS=OFF fettled fettle \
    && cmake --install build --component programs --prefix /out --strip

FROM ${BASE}
COPY deploy/install-packages.sh deploy/packages.txt /tmp/deploy/
RUN /tmp/deploy/install-packages.sh run \
    && apt-get clean \
    && rm -rf /tmp/deploy /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin fettle
COPY --from=build /out /usr/local
COPY examples/*.yaml /usr/local/share/fettle/examples/
USER 10001
EXPOSE 7457
# A published port does not reach the container's own loopback.
ENTRYPOINT ["fettled", "--listen", "0.0.0.0:7457"]
