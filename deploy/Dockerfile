# One image for the four services. From the repository's root: docker build -f deploy/Dockerfile -t dicast .

FROM python:3.15-slim-bookworm AS build
COPY . /src
RUN python3 -m venv /opt/dicast \
    && /opt/dicast/bin/pip install --no-cache-dir --constraint /src/requirements.lock '/src[server]'

# The services run on the image's Python. Solutions run on Debian 12's, as on its compilers.
FROM python:3.15-slim-bookworm
# Debian packages of more languages, such as "pypy3 rustc". `dicast doctor` names each.
ARG LANGUAGE_PACKAGES=""
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        python3 gcc libc6-dev g++ default-jdk-headless $LANGUAGE_PACKAGES \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /nonexistent --shell /usr/sbin/nologin dicast \
    && install -d -o dicast -g dicast /var/cache/dicast
COPY --from=build /opt/dicast /opt/dicast
ENV PATH=/opt/dicast/bin:$PATH
ENV DICAST_CACHE=/var/cache/dicast
USER 10001:10001
ENTRYPOINT ["dicast"]
