# docs/hosts.md says how to run this beside Immich.
ARG BASE=docker.io/library/debian:bookworm-slim

FROM ${BASE} AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates libimage-exiftool-perl python3 tini \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
COPY pyproject.toml README.md /source/
COPY migrations /source/migrations
COPY photoclass_plugin /source/photoclass_plugin
RUN python3 -m venv /opt/photoclass \
    && /opt/photoclass/bin/pip install --no-cache-dir "/source[jxl,words]"

FROM base
COPY --from=build /opt/photoclass /opt/photoclass
RUN useradd --uid 1000 --home-dir /config photoclass && install -d -o photoclass /config
# The config, the catalog and the downloaded networks are all in /config, whichever user runs it.
ENV PATH=/opt/photoclass/bin:$PATH HOME=/config PHOTOCLASS_HOME=/config LANG=C.UTF-8
USER 1000:1000
VOLUME /config
EXPOSE 8765
ENTRYPOINT ["tini", "--", "photoclass"]
CMD ["watch", "--review", "--no-address", "--listen", "0.0.0.0", "--port", "8765"]
