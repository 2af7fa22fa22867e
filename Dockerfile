FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /out/bin/threatlinker ./cmd/threatlinker
RUN mkdir -p /out/doc /out/data /out/root && mkdir -m 1777 /out/root/tmp && cp LICENSE NOTICE /out/doc \
    && .ci/licences > /out/doc/THIRD-PARTY-LICENCES

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# Large inputs spill into /tmp. A folder keeps its mode only when it is copied as part of its parent.
COPY --from=build /out/root/ /
COPY --from=build /out/doc/ /usr/share/doc/threatlinker/
COPY --from=build /out/bin/ /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV THREATLINKER_HOME=/data HOME=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/threatlinker"]
