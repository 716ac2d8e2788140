# Needs JUDGEVAL_PUBLIC_URL, JUDGEVAL_SECRET_KEY and POSTGRES_PASSWORD, and a certificate in ./tls.
x-judgeval: &judgeval
  build: ..
  restart: unless-stopped
  stop_grace_period: 30s
  init: true
  depends_on:
    database: {condition: service_healthy}
  environment:
    DATABASE_URL: postgres://judgeval:${POSTGRES_PASSWORD:?}@database/judgeval
    JUDGEVAL_SECRET_KEY: ${JUDGEVAL_SECRET_KEY:?}
    JUDGEVAL_PUBLIC_URL: ${JUDGEVAL_PUBLIC_URL:?}
    JUDGEVAL_WEB_PROCESSES: 2
    ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment: {POSTGRES_USER: judgeval, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}"}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck: {test: pg_isready -h 127.0.0.1 -U judgeval, interval: 2s, retries: 30}
  web:
    <<: *judgeval
    command: serve --host 0.0.0.0 --no-workers
  workers:
    <<: *judgeval
    command: serve --no-web
    deploy: {replicas: 2}
  proxy:
    image: nginx:stable
    restart: unless-stopped
    depends_on: [web]
    ports: ["443:443"]
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro, ./tls:/etc/nginx/tls:ro]

volumes:
  database:
