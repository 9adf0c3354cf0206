# Anchorlab for a team. docs/administration/installing.md says how to run it.
x-anchorlab: &anchorlab
  build: . # to trust a private certificate authority, first put its certificate in certificates/
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    ANCHORLAB_DATABASE_URL: postgresql://anchorlab@postgres/anchorlab?sslmode=disable # it stays on Compose's own network
    # Apart from the URL, in which some characters would have to be escaped.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database and set POSTGRES_PASSWORD to it}
    ANCHORLAB_PUBLIC_URL: ${ANCHORLAB_PUBLIC_URL:-http://127.0.0.1:8765}
    ANCHORLAB_TRUSTED_PROXIES: ${ANCHORLAB_TRUSTED_PROXIES:-}
    ANCHORLAB_IDLE_MINUTES: ${ANCHORLAB_IDLE_MINUTES:-}
    ANCHORLAB_LEASE_SECONDS: ${ANCHORLAB_LEASE_SECONDS:-}
    ANCHORLAB_CORES: ${ANCHORLAB_CORES:-}
    ANCHORLAB_DASK_SCHEDULER: ${ANCHORLAB_DASK_SCHEDULER:-}
    ANCHORLAB_SMALL_CELL_THRESHOLD: ${ANCHORLAB_SMALL_CELL_THRESHOLD:-}
    ANCHORLAB_OIDC_ISSUER: ${ANCHORLAB_OIDC_ISSUER:-}
    ANCHORLAB_OIDC_CLIENT_ID: ${ANCHORLAB_OIDC_CLIENT_ID:-}
    ANCHORLAB_OIDC_CLIENT_SECRET: ${ANCHORLAB_OIDC_CLIENT_SECRET:-}
    ANCHORLAB_OIDC_ADMIT: ${ANCHORLAB_OIDC_ADMIT:-}

services:
  web:
    <<: *anchorlab
    command: [anchorlab, serve, --host, 0.0.0.0, --port, "8765", --no-workers]
    ports:
      - 127.0.0.1:8765:8765 # for a TLS proxy on this machine
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import ProxyHandler, build_opener; build_opener(ProxyHandler({})).open("http://127.0.0.1:8765/healthz")
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *anchorlab
    command: [anchorlab, worker]
    healthcheck:
      test: [CMD, anchorlab, worker, --check]
      interval: 60s
      timeout: 30s
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    # An error's detail and context can quote a record, and must stay out of the log.
    command: [postgres, -c, log_error_verbosity=terse, -c, max_connections=200]
    environment:
      POSTGRES_USER: anchorlab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose a password for the database and set POSTGRES_PASSWORD to it}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, anchorlab]
      interval: 5s
      timeout: 5s
      retries: 12

volumes:
  data:
  database:
