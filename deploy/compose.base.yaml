# What every Pawl container has. Both compose files extend it.
#
# Each setting is passed on from .env by name. With env_file, Pawl would also get the other services' passwords.
# The image sets the listeners and the data folder.

services:
  pawl:
    image: pawl
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    # Longer than the drain. Docker's default of 10 seconds would cut it short.
    stop_grace_period: 30s
    volumes: ["./plans.yaml:/etc/pawl/plans.yaml:ro"]
    environment:
      PAWL_PLANS: /etc/pawl/plans.yaml
      # The process
      PAWL_CORS_ORIGIN: ${PAWL_CORS_ORIGIN:-}
      PAWL_ROLES: ${PAWL_ROLES:-}
      PAWL_PUBLIC_API: ${PAWL_PUBLIC_API:-}
      PAWL_DRAIN_DELAY: ${PAWL_DRAIN_DELAY:-}
      PAWL_DATABASE_CONNECTIONS: ${PAWL_DATABASE_CONNECTIONS:-}
      PAWL_SLEEP_WHEN_IDLE: ${PAWL_SLEEP_WHEN_IDLE:-}
      PAWL_RETENTION: ${PAWL_RETENTION:-}
      PAWL_NOTIFY_URL: ${PAWL_NOTIFY_URL:-}
      PAWL_NOTIFY_SECRET: ${PAWL_NOTIFY_SECRET:-}
      PAWL_LOG_LEVEL: ${PAWL_LOG_LEVEL:-}
      PAWL_LOG_FORMAT: ${PAWL_LOG_FORMAT:-}
      # NATS. A file that one of these names needs a volume too.
      PAWL_NATS_URL: ${PAWL_NATS_URL:-}
      PAWL_NATS_USER: ${PAWL_NATS_USER:-}
      PAWL_NATS_PASSWORD: ${PAWL_NATS_PASSWORD:-}
      PAWL_NATS_TOKEN: ${PAWL_NATS_TOKEN:-}
      PAWL_NATS_CREDS: ${PAWL_NATS_CREDS:-}
      PAWL_NATS_NKEY: ${PAWL_NATS_NKEY:-}
      PAWL_NATS_TLSCERT: ${PAWL_NATS_TLSCERT:-}
      PAWL_NATS_TLSKEY: ${PAWL_NATS_TLSKEY:-}
      PAWL_NATS_TLSCA: ${PAWL_NATS_TLSCA:-}
      PAWL_NATS_REPLICAS: ${PAWL_NATS_REPLICAS:-}
      PAWL_NATS_LISTEN: ${PAWL_NATS_LISTEN:-}
      PAWL_NATS_PRODUCER_PASSWORD: ${PAWL_NATS_PRODUCER_PASSWORD:-}
      PAWL_PARTITIONS: ${PAWL_PARTITIONS:-}
      PAWL_STREAM_MAX_BYTES: ${PAWL_STREAM_MAX_BYTES:-}
      # Stripe and access
      PAWL_STRIPE_WEBHOOK_SECRET: ${PAWL_STRIPE_WEBHOOK_SECRET:?}
      PAWL_STRIPE_API_KEY: ${PAWL_STRIPE_API_KEY:-}
      PAWL_STRIPE_API_URL: ${PAWL_STRIPE_API_URL:-}
      PAWL_RECONCILE_EVERY: ${PAWL_RECONCILE_EVERY:-}
      PAWL_API_TOKEN: ${PAWL_API_TOKEN:?}
      PAWL_ADMIN_TOKEN: ${PAWL_ADMIN_TOKEN:?}
      PAWL_VIEWER_TOKEN: ${PAWL_VIEWER_TOKEN:-}
      PAWL_JWT_SECRET: ${PAWL_JWT_SECRET:-}
      PAWL_JWKS_URL: ${PAWL_JWKS_URL:-}
      PAWL_JWT_ISSUER: ${PAWL_JWT_ISSUER:-}
      PAWL_JWT_AUDIENCE: ${PAWL_JWT_AUDIENCE:-}
      # Policy
      PAWL_STRIPE_MODE: ${PAWL_STRIPE_MODE:-}
      PAWL_STRIPE_ACCOUNT: ${PAWL_STRIPE_ACCOUNT:-}
      PAWL_LEEWAY: ${PAWL_LEEWAY:-}
      PAWL_GRACE: ${PAWL_GRACE:-}
      PAWL_MAX_GRACE: ${PAWL_MAX_GRACE:-}
      PAWL_ON_REFUND: ${PAWL_ON_REFUND:-}
      PAWL_USER_KEYS: ${PAWL_USER_KEYS:-}
      PAWL_ALLOW_MODE_CHANGE: ${PAWL_ALLOW_MODE_CHANGE:-}
      PAWL_ALLOW_DROPPED_PLANS: ${PAWL_ALLOW_DROPPED_PLANS:-}
      PAWL_ALLOW_OWNER_CHANGE: ${PAWL_ALLOW_OWNER_CHANGE:-}
