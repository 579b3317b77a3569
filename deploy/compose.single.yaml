# The smallest production set-up: one container, one volume, one port, and a PostgreSQL that someone else runs.
#
#   cp env.example .env    # and fill it in
#   docker compose -f compose.single.yaml up -d --build

name: pawl-single

services:
  pawl:
    extends: {file: compose.base.yaml, service: pawl}
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    environment:
      PAWL_DATABASE_URL: ${PAWL_DATABASE_URL:?}
      PAWL_PUBLIC_API: ${PAWL_PUBLIC_API:-true}
    # Plain HTTP, for the proxy on this host that holds the certificate.
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]

volumes:
  data:
