# One service on SQLite:
#   docker compose up --build --detach
# Two replicas, PostgreSQL and Dask, with POSTGRES_PASSWORD and SCOREFOLD_API_KEYS set:
#   docker compose --profile cluster up --build --detach replica-1 replica-2
# To keep their datasets in S3, also set S3_SECRET_KEY and add --profile s3.
# To link folders, set LINKED_FOLDER=/path and SCOREFOLD_LINK_PREFIXES=default=/linked.

x-server: &server
  # Reaps worker processes that outlive their parent.
  init: true
  restart: unless-stopped
  # Requests drain for up to SCOREFOLD_DRAIN_SECONDS (20), and then jobs for as long again.
  stop_grace_period: 50s

x-keys: &keys
  SCOREFOLD_API_KEYS: ${SCOREFOLD_API_KEYS:-}
  SCOREFOLD_READ_ONLY_API_KEYS: ${SCOREFOLD_READ_ONLY_API_KEYS:-}

x-reach: &reach
  SCOREFOLD_LINK_PREFIXES: ${SCOREFOLD_LINK_PREFIXES:-}
  SCOREFOLD_WEBHOOK_PREFIXES: ${SCOREFOLD_WEBHOOK_PREFIXES:-}
  SCOREFOLD_PUBLIC_URL: ${SCOREFOLD_PUBLIC_URL:-}

x-s3-account: &s3-account
  AWS_ACCESS_KEY_ID: scorefold
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-}

x-s3-client: &s3-client
  <<: *s3-account
  AWS_ENDPOINT_URL: http://seaweedfs:8333
  AWS_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

# Replicas and Dask's workers each read a linked folder themselves, at the same path.
x-linked: &linked ${LINKED_FOLDER:-linked}:/linked:ro

# One build for replicas and Dask: a worker with other versions is refused.
x-with-dask: &with-dask
  profiles: [cluster]
  build:
    context: .
    args:
      PINS: cluster

x-replica: &replica
  <<: [*server, *with-dask]
  environment:
    <<: [*keys, *reach, *s3-client]
    SCOREFOLD_DATABASE_URL: postgresql://scorefold@postgres/scorefold
    # Beside the URL, so that it needs no percent-encoding.
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
    SCOREFOLD_DASK_SCHEDULER: tcp://dask-scheduler:8786
    # SeaweedFS makes the bucket at the first write.
    SCOREFOLD_DATASETS_URL: ${S3_SECRET_KEY:+s3://scorefold/datasets}
  volumes:
    # Holds the datasets when S3 does not.
    - cluster-data:/data
    - *linked
  networks: [default, database, objects, dask]
  depends_on:
    postgres:
      condition: service_healthy
    seaweedfs:
      condition: service_healthy
      required: false
    dask-worker:
      condition: service_healthy

x-dask: &dask
  <<: *with-dask
  init: true
  restart: unless-stopped
  networks: [dask]
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - >-
        import http.client, sys; c = http.client.HTTPConnection('127.0.0.1', 8787);
        c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)
    interval: 10s
    timeout: 5s
    start_period: 30s

services:
  scorefold:
    <<: *server
    build: .
    environment:
      <<: [*keys, *reach]
      # It listens on 0.0.0.0 inside the container. Keys, if set, are still demanded.
      SCOREFOLD_ALLOW_ANONYMOUS: "true"
    ports:
      # Loopback only: without keys, anyone who reaches this port can read and delete models.
      - "127.0.0.1:8000:8000"
    volumes:
      - data:/data
      - *linked

  replica-1:
    <<: *replica
    ports:
      - "127.0.0.1:8001:8000"

  replica-2:
    <<: *replica
    ports:
      - "127.0.0.1:8002:8000"

  postgres:
    profiles: [cluster]
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: scorefold
      # The image refuses an empty one. `:?` would demand it outside this profile too.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [database]
    healthcheck:
      # By TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, scorefold]
      interval: 5s
      timeout: 5s
      start_period: 30s

  seaweedfs:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # The master, volume and filer ask for no key, so they stay on the container's loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
      -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment: *s3-account
    volumes:
      - seaweedfs:/data
    networks: [objects]
    healthcheck:
      # Without a secret it would serve anyone, so it then counts as unhealthy.
      test:
        - CMD-SHELL
        - test -n "$$AWS_SECRET_ACCESS_KEY" && wget -q -O /dev/null http://127.0.0.1:8333/healthz
      interval: 5s
      timeout: 5s
      start_period: 60s

  dask-scheduler:
    <<: *dask
    command: dask scheduler --port 8786 --no-dashboard --dashboard-address 127.0.0.1:8787

  dask-worker:
    <<: *dask
    # Without a limit, Dask allows a worker of one thread only the host's memory over its cores.
    command: >-
      dask worker tcp://dask-scheduler:8786 --nthreads 1
      --memory-limit ${DASK_WORKER_MEMORY:-4GiB}
      --no-dashboard --dashboard-address 127.0.0.1:8787
    environment: *s3-client
    volumes:
      - *linked
    networks: [dask, objects]
    deploy:
      replicas: 2
    depends_on:
      dask-scheduler:
        condition: service_healthy

# None is published: whoever reaches Dask can run code on it.
networks:
  database:
    internal: true
  objects:
    internal: true
  dask:
    internal: true

volumes:
  data:
  cluster-data:
  linked:
  postgres:
  seaweedfs:
