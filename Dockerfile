FROM python:3.13-slim AS build

ENV PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src

# `--build-arg PINS=cluster` adds Dask.
ARG PINS=runtime
# The pins come first, so that a change to the source reuses this layer.
COPY requirements/${PINS}.txt requirements.txt
RUN python -m venv /opt/scorefold \
    && /opt/scorefold/bin/pip install --no-cache-dir --no-deps -r requirements.txt

COPY pyproject.toml ./
COPY api_schemas api_schemas
COPY service service
RUN /opt/scorefold/bin/pip install --no-cache-dir --no-deps .


FROM python:3.13-slim

# A new named volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin scorefold \
    && install --directory --owner scorefold --group scorefold /data
COPY --from=build /opt/scorefold /opt/scorefold

ENV PATH="/opt/scorefold/bin:$PATH" \
    PYTHONUNBUFFERED=1 \
    MPLCONFIGDIR=/tmp/matplotlib \
    SCOREFOLD_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

# The slim image has no curl. http.client ignores the proxy variables that Docker may pass in.
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client, sys; c = http.client.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]

# On this address it starts only with SCOREFOLD_API_KEYS or SCOREFOLD_ALLOW_ANONYMOUS.
CMD ["scorefold", "serve", "--host", "0.0.0.0", "--port", "8000"]
