# docker build -t fettle .
# docs/deployment.md tells how to run it.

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
    && groupadd --gid 10001 fettle \
    && useradd --uid 10001 --gid fettle --no-create-home --shell /usr/sbin/nologin fettle \
    && install --directory --owner fettle --group fettle --mode 750 /var/lib/fettle /etc/fettle
COPY --from=build /out /usr/local
COPY examples /usr/local/share/fettle/examples/
USER 10001:10001
ENV FETTLE_STORE=/var/lib/fettle
VOLUME /var/lib/fettle
EXPOSE 7457 7458
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["fettled", "ready", "127.0.0.1:7458"]
# A published port does not reach the container's own loopback.
ENTRYPOINT ["fettled", "--listen", "0.0.0.0:7457", "--metrics-listen", "0.0.0.0:7458"]
CMD ["--credentials", "/etc/fettle"]
