# Two Pawl instances, three NATS servers, PostgreSQL, Prometheus and Grafana.
#
#   cp env.example .env    # and fill it in
#   docker compose up -d --build
#
# Every port is published on loopback only. Have the proxy that holds your
# certificate send /webhooks/stripe to 8080 and 8090, as the Caddyfile does.

name: pawl

x-pawl: &pawl
  extends: {file: compose.base.yaml, service: pawl}
  # Started, not healthy: Pawl takes webhooks while PostgreSQL is down.
  depends_on: [postgres, nats-1, nats-2, nats-3]
  environment:
    PAWL_DATABASE_URL: postgres://pawl:${POSTGRES_PASSWORD:?}@postgres:5432/pawl?sslmode=disable
    PAWL_NATS_URL: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
    PAWL_NATS_REPLICAS: "3"
    PAWL_NATS_USER: pawl
    PAWL_NATS_PASSWORD: ${NATS_PAWL_PASSWORD:?}

x-nats: &nats
  image: nats:2.15-alpine
  restart: unless-stopped
  command: [nats-server, --config, /etc/nats/cluster.conf]

# The inner quotes keep NATS from reading a password as a number.
x-nats-environment: &nats-environment
  NATS_LISTEN: 0.0.0.0:4222
  NATS_CLUSTER_LISTEN: 0.0.0.0:6222
  NATS_STORE_DIR: '"/data"'
  NATS_ROUTES: >-
    ["nats://route:${NATS_ROUTE_PASSWORD:?}@nats-1:6222",
    "nats://route:${NATS_ROUTE_PASSWORD:?}@nats-2:6222",
    "nats://route:${NATS_ROUTE_PASSWORD:?}@nats-3:6222"]
  NATS_ROUTE_PASSWORD: '"${NATS_ROUTE_PASSWORD:?}"'
  NATS_PAWL_PASSWORD: '"${NATS_PAWL_PASSWORD:?}"'
  NATS_INGRESS_PASSWORD: '"${NATS_INGRESS_PASSWORD:?}"'
  NATS_CONSUMERS_PASSWORD: '"${NATS_CONSUMERS_PASSWORD:?}"'
  NATS_PRODUCER_PASSWORD: '"${NATS_PRODUCER_PASSWORD:?}"'
  NATS_ADMIN_PASSWORD: '"${NATS_ADMIN_PASSWORD:?}"'

services:
  pawl-1:
    <<: *pawl
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:8081:8081"]
  pawl-2:
    <<: *pawl
    # It runs the image that pawl-1 builds, never a registry's of the same name.
    pull_policy: never
    ports: ["127.0.0.1:8090:8080", "127.0.0.1:8091:8081"]

  nats-1:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats-1}
    ports: ["127.0.0.1:4222:4222"]
    volumes: ["nats-1:/data", "./nats/cluster.conf:/etc/nats/cluster.conf:ro"]
  nats-2:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats-2}
    ports: ["127.0.0.1:4223:4222"]
    volumes: ["nats-2:/data", "./nats/cluster.conf:/etc/nats/cluster.conf:ro"]
  nats-3:
    <<: *nats
    environment: {<<: *nats-environment, NATS_NAME: nats-3}
    ports: ["127.0.0.1:4224:4222"]
    volumes: ["nats-3:/data", "./nats/cluster.conf:/etc/nats/cluster.conf:ro"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: pawl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["prometheus:/prometheus", "./prometheus:/etc/prometheus:ro"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pipeline.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  nats-1:
  nats-2:
  nats-3:
  postgres:
  prometheus:
  grafana:
