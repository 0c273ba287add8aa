FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/finishline .

# Has the CA certificates that HTTPS providers need, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/finishline /usr/local/bin/finishline
COPY LICENSE /usr/share/doc/finishline/LICENSE
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# A published port cannot reach the container's loopback.
ENV FINISHLINE_LISTEN=0.0.0.0:8787
ENV FINISHLINE_ADMIN_LISTEN=0.0.0.0:8788
EXPOSE 8787 8788
ENTRYPOINT ["/usr/local/bin/finishline"]
