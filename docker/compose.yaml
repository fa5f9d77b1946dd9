# One node, with its jobs in a volume: docker compose -f docker/compose.yaml up --build
# The first start makes a token, and the log says how to use it. To choose your own, set NADIR_TOKEN.
name: nadir

services:
  nadir:
    image: nadir
    build:
      context: ..
      dockerfile: docker/Dockerfile
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      - NADIR_TOKEN
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:
