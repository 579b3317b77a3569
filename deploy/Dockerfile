# From the repository's root: docker build -f deploy/Dockerfile -t pawl .

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/pawl ./cmd/pawl

# Alpine brings the certificate authorities, and wget for the health check.
FROM alpine:3.22
# A new named volume takes its owner from this folder.
RUN adduser -D -H -u 10001 pawl && install -d -o pawl -g pawl -m 700 /data
COPY --from=build /out/pawl /usr/local/bin/pawl
USER 10001:10001
# PORT, not PAWL_LISTEN, so that a host which sets its own is obeyed.
ENV PORT=8080 PAWL_PRIVATE_LISTEN=:8081 PAWL_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["wget", "-qO", "/dev/null", "http://127.0.0.1:8081/readyz"]
ENTRYPOINT ["pawl"]
CMD ["serve"]
