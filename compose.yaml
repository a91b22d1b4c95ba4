# See docs/deploying.md. Settings go in .env.
x-evalsite: &evalsite
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: .env
  environment:
    DATABASE_URL: postgres://evalsite:${POSTGRES_PASSWORD:?Set it in .env}@database/evalsite
    # A proxy on the host arrives from the network's gateway.
    EVALSITE_PROXIES: ${EVALSITE_PROXIES:-172.29.80.1}
  volumes:
    - data:/data
  depends_on:
    database:
      condition: service_healthy

services:
  web:
    <<: *evalsite
    command: [web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz/web')"]
      interval: 10s
      timeout: 10s
      start_period: 2m

  worker:
    <<: *evalsite
    command: [worker, --health-port, "8001"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8001')"]
      interval: 10s
      timeout: 10s
      start_period: 2m

  database:
    image: postgres:17
    restart: unless-stopped
    shm_size: 1gb
    command: [postgres, --shared_buffers=256MB, --work_mem=32MB, --max_wal_size=2GB, --random_page_cost=1.1, --jit=off,
              --autovacuum_naptime=15s, --max_connections=200]
    environment:
      POSTGRES_USER: evalsite
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, evalsite]
      interval: 5s

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.80.0/24

volumes:
  data:
  database:
