# Valkey, one API node and any number of workers:
#   export NADIR_TOKEN=$(openssl rand -hex 24) VALKEY_PASSWORD=$(openssl rand -hex 24)
#   docker compose -f docker/compose.cluster.yaml up --build --scale worker=4
name: nadir-cluster

x-environment: &environment
  NADIR_STORE: redis://:${VALKEY_PASSWORD:?Set VALKEY_PASSWORD}@valkey:6379
  NADIR_TOKEN: ${NADIR_TOKEN:?Set NADIR_TOKEN, which all nodes share}
  NADIR_RETENTION: ${NADIR_RETENTION:-}

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  depends_on:
    valkey:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

services:
  valkey:
    image: valkey/valkey:8
    command:
      - valkey-server
      - --requirepass
      - ${VALKEY_PASSWORD}
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory
      - ${VALKEY_MAXMEMORY:-2gb}
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD}
    healthcheck:
      test: ["CMD-SHELL", "valkey-cli ping | grep -q PONG"]
      interval: 2s
      retries: 150
    volumes:
      - jobs:/data
    restart: unless-stopped

  api:
    <<: *node
    environment:
      <<: *environment
      NADIR_WORKERS: 0
    ports:
      - "127.0.0.1:8080:8080"

  worker:
    <<: *node
    environment: *environment
    deploy:
      replicas: 2

volumes:
  jobs:
