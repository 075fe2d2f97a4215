# All of dicast on one machine: ./make-secrets && docker compose up --build --wait. See docs/deploying.md.
name: dicast

x-dicast: &dicast
  image: dicast
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  healthcheck:
    test:
      - CMD
      - python3
      - -c
      - import http.client as h; c = h.HTTPConnection('127.0.0.1:9090'); c.request('GET', '/readyz');
        r = c.getresponse(); print(r.read().decode()); exit(r.status != 200)
    interval: 10s
    start_period: 10m # a node's first start builds precompiled headers

x-settings: &settings
  DICAST_PLAINTEXT: "yes" # the networks below do not leave this machine
  DICAST_MONITOR: 127.0.0.1:9090

services:
  gateway:
    <<: *dicast
    command: [serve, gateway]
    environment:
      <<: *settings
      DICAST_LISTEN: 0.0.0.0:8080
      TMPDIR: /var/tmp
      DICAST_CATALOG: catalog:8081
      DICAST_PUBLIC_GRPC: ${DICAST_PUBLIC_GRPC:-127.0.0.1:8081}
      DICAST_GATEWAY_SECRET: ${DICAST_GATEWAY_SECRET:?run make-secrets}
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    ports: ["${PUBLISH_WEB:-127.0.0.1:8080}:8080"]
    volumes: ["uploads:/var/tmp"]
    networks: [public]
    depends_on: [catalog]

  catalog:
    <<: *dicast
    command: [serve, catalog]
    environment:
      <<: *settings
      DICAST_LISTEN: 0.0.0.0:8081
      TMPDIR: /var/tmp
      DICAST_DATABASE_URL: postgresql://dicast:${POSTGRES_PASSWORD:?run make-secrets}@postgres:5432/dicast
      DICAST_NATS_URL: nats://catalog:${NATS_CATALOG_PASSWORD:?run make-secrets}@nats:4222
      DICAST_TESTFILES: testfiles:8082
      DICAST_ADMIN_TOKEN: ${DICAST_ADMIN_TOKEN:?run make-secrets}
      DICAST_CATALOG_SECRET: ${DICAST_CATALOG_SECRET:?run make-secrets}
      DICAST_GATEWAY_SECRET: ${DICAST_GATEWAY_SECRET:?run make-secrets}
    ports: ["${PUBLISH_GRPC:-127.0.0.1:8081}:8081"]
    volumes: ["uploads:/var/tmp"]
    networks: [public, storage]
    depends_on: [postgres, nats, testfiles]

  testfiles:
    <<: *dicast
    command: [serve, testfiles]
    environment:
      <<: *settings
      DICAST_LISTEN: 0.0.0.0:8082
      TMPDIR: /var/tmp
      DICAST_S3_URL: http://s3:3900
      DICAST_S3_REGION: garage
      DICAST_S3_ACCESS_KEY: ${DICAST_S3_ACCESS_KEY:?run make-secrets}
      DICAST_S3_SECRET_KEY: ${DICAST_S3_SECRET_KEY:?run make-secrets}
      DICAST_CATALOG_SECRET: ${DICAST_CATALOG_SECRET:?run make-secrets}
      DICAST_JUDGE_SECRET: ${DICAST_JUDGE_SECRET:?run make-secrets}
    volumes: ["uploads:/var/tmp"]
    networks: [storage, judges]
    depends_on:
      s3-set-up: { condition: service_completed_successfully }

  judge:
    <<: *dicast
    # The one service that builds the image, since builds of the same name collide.
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        LANGUAGE_PACKAGES: ${LANGUAGE_PACKAGES:-}
    command: [serve, judge]
    environment:
      <<: *settings
      DICAST_NATS_URL: nats://judge:${NATS_JUDGE_PASSWORD:?run make-secrets}@nats:4222
      DICAST_TESTFILES: testfiles:8082
      DICAST_JUDGE_SECRET: ${DICAST_JUDGE_SECRET:?run make-secrets}
      DICAST_SLOTS: ${DICAST_SLOTS:-}
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined # Docker's filter refuses new namespaces, mounts and pivot_root
      - apparmor=unconfined # its profile refuses mounts
      - systempaths=unconfined # the kernel gives no fresh /proc while parts of the old one are masked
    ulimits:
      stack: { soft: 8388608, hard: -1 }
    volumes: ["judge-cache:/var/cache/dicast"]
    networks: [judges]
    depends_on: [nats, testfiles]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: dicast
      POSTGRES_DB: dicast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run make-secrets}
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [storage]

  nats:
    image: nats:2.11
    restart: unless-stopped
    command: [--config, /etc/nats.conf]
    environment:
      NATS_CATALOG_PASSWORD: ${NATS_CATALOG_PASSWORD:?run make-secrets}
      NATS_JUDGE_PASSWORD: ${NATS_JUDGE_PASSWORD:?run make-secrets}
    volumes: ["./nats.conf:/etc/nats.conf:ro", "nats:/var/lib/nats"]
    networks: [storage, judges]

  s3:
    image: dxflrs/garage:v2.2.0
    restart: unless-stopped
    command: [/garage, --config, /etc/garage.toml, server]
    environment:
      GARAGE_RPC_SECRET: ${GARAGE_RPC_SECRET:?run make-secrets}
      GARAGE_ADMIN_TOKEN: ${GARAGE_ADMIN_TOKEN:?run make-secrets}
      RUST_LOG: warn
    volumes: ["./garage.toml:/etc/garage.toml:ro", "s3:/var/lib/garage"]
    networks: [storage]

  s3-set-up:
    <<: *dicast
    restart: "no"
    healthcheck: { disable: true }
    entrypoint: [python3, /etc/set_up_garage.py]
    command: ["http://s3:3903"]
    environment:
      GARAGE_ADMIN_TOKEN: ${GARAGE_ADMIN_TOKEN:?run make-secrets}
      DICAST_S3_ACCESS_KEY: ${DICAST_S3_ACCESS_KEY:?run make-secrets}
      DICAST_S3_SECRET_KEY: ${DICAST_S3_SECRET_KEY:?run make-secrets}
    volumes: ["./set_up_garage.py:/etc/set_up_garage.py:ro"]
    networks: [storage]
    depends_on: [s3]

networks:
  public:
  storage: { internal: true }
  judges: { internal: true }

volumes:
  postgres:
  nats:
  s3:
  judge-cache:
  uploads: # TMPDIR: packages of up to 2 GB wait there, and /tmp is memory
