# The site behind HTTPS, on PostgreSQL and Redis. docs/deployment.md says how to start it.
x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # which rotates, so that logs cannot fill the disk

x-variables: &variables
  DATABASE_URL: postgres://empathy:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres:5432/empathy
  REDIS_URL: redis://redis:6379
  EMPATHY_URL: ${EMPATHY_URL:?set it to the public address, such as https://study.example.org}

x-site: &site
  <<: *service
  init: true
  cap_drop: [ALL]
  volumes: ["home:/data"]
  depends_on:
    postgres: { condition: service_healthy }

x-worker: &worker
  <<: *site
  build: { context: ., args: { EXTRAS: "[models]" } }
  environment:
    <<: *variables
    HF_TOKEN: ${HF_TOKEN:-}
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    EMPATHY_API_KEY: ${EMPATHY_API_KEY:-}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  healthcheck:
    test: [CMD, empathy-site, worker, --check]
    interval: 60s
    timeout: 30s
    start_period: 60s

services:
  proxy:
    <<: *service
    image: caddy:2
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    environment:
      EMPATHY_URL: ${EMPATHY_URL:?set it to the public address, such as https://study.example.org}
      UPSTREAM: web:8000
    ports: ["80:80", "443:443"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro,z", "certificates:/data"]
    depends_on:
      web: { condition: service_healthy }
    healthcheck: { test: [CMD, nc, -z, 127.0.0.1, "443"], interval: 10s }

  web:
    <<: *site
    build: .
    command: [serve, --host, 0.0.0.0, --port, "8000", --no-worker, --processes, "${WEB_PROCESSES:-2}"]
    environment:
      <<: *variables
      EMPATHY_SMTP_URL: ${EMPATHY_SMTP_URL:-}
      EMPATHY_MAIL_FROM: ${EMPATHY_MAIL_FROM:-}
      PROLIFIC_API_TOKEN: ${PROLIFIC_API_TOKEN:-}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 5m # it migrates first

  worker:
    <<: *worker
    command: [worker, --queues, cpu]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    command: [worker, --queues, gpu]
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    shm_size: 256mb
    environment:
      POSTGRES_USER: empathy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to letters and digits}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, empathy], interval: 5s, retries: 20 }

  redis:
    <<: *service
    image: redis:8
    user: redis
    command: [redis-server, --port, "6379", --save, ""] # it carries only the ids of jobs, which are sent again
    healthcheck: { test: [CMD, redis-cli, -p, "6379", ping], interval: 5s, retries: 20 }

volumes:
  certificates:
  home:
  postgres:
