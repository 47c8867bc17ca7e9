# One daemon with its store in a volume. In this folder:
#   docker compose run --rm init
#   docker compose up --detach
name: fettle

x-image: &image
  image: fettle
  build: ..
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  fettled:
    <<: *image
    command: [--credentials, /etc/fettle, --log-format, json]
    ports:
      - "7457:7457"
      - "127.0.0.1:7458:7458" # Metrics and probes, which ask for no token.
    volumes:
      - store:/var/lib/fettle
      - credentials:/etc/fettle:ro
    tmpfs: [/tmp]
    restart: unless-stopped

  # Makes a certificate and a token. FETTLE_HOST is the name by which clients know this machine.
  init:
    <<: *image
    profiles: [setup]
    command: [init, /etc/fettle, --host, "${FETTLE_HOST:-localhost}"]
    network_mode: none
    volumes:
      - credentials:/etc/fettle

volumes:
  store:
  credentials:
