# The smallest production set-up: one container, one volume, one port, and a PostgreSQL that someone else runs.
#
#   cp env.example .env    # and fill it in
#   docker compose -f compose.single.yaml up -d --build

name: pawl-single

services:
  pawl:
    image: pawl
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    # Longer than the drain. Docker's default of 10 seconds would cut it short.
    stop_grace_period: 30s
    environment:
      PAWL_DATABASE_URL: ${PAWL_DATABASE_URL:?}
      PAWL_STRIPE_WEBHOOK_SECRET: ${PAWL_STRIPE_WEBHOOK_SECRET:?}
      PAWL_STRIPE_API_KEY: ${PAWL_STRIPE_API_KEY:-}
      PAWL_STRIPE_MODE: ${PAWL_STRIPE_MODE:-}
      PAWL_API_TOKEN: ${PAWL_API_TOKEN:?}
      PAWL_ADMIN_TOKEN: ${PAWL_ADMIN_TOKEN:?}
      PAWL_VIEWER_TOKEN: ${PAWL_VIEWER_TOKEN:-}
      PAWL_NOTIFY_URL: ${PAWL_NOTIFY_URL:-}
      PAWL_NOTIFY_SECRET: ${PAWL_NOTIFY_SECRET:-}
      PAWL_PLANS: /etc/pawl/plans.yaml
      PAWL_PUBLIC_API: "true"
    # Plain HTTP, for the proxy on this host that holds the certificate.
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - data:/data
      - ./plans.yaml:/etc/pawl/plans.yaml:ro

volumes:
  data:
