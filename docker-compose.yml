# The site on PostgreSQL and Redis. docs/running.md says how to start it.
x-site: &site
  restart: unless-stopped
  init: true
  environment:
    DATABASE_URL: postgres://empathy:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}@postgres/empathy
    REDIS_URL: redis://redis
    EMPATHY_URL: ${EMPATHY_URL:-http://127.0.0.1:8000}
    HF_TOKEN: ${HF_TOKEN:-}
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    EMPATHY_API_KEY: ${EMPATHY_API_KEY:-}
  volumes: [home:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  web:
    <<: *site
    build: .
    command: serve --host 0.0.0.0 --no-worker
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *site
    build: { context: ., args: { EXTRAS: "[models]" } }
    command: worker

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: empathy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, empathy], interval: 5s, retries: 20 }

  redis:
    image: redis:8
    restart: unless-stopped
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s, retries: 20 }

volumes:
  home:
  postgres:
