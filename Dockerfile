FROM python:3.11-slim AS base
# Private certificate authorities are trusted beside the public ones, by pip and then by Anchorlab.
COPY certificates/ /usr/local/share/ca-certificates/
RUN chmod -R a+rX /usr/local/share/ca-certificates && update-ca-certificates
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt

FROM base AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY docs docs
COPY migrations migrations
COPY static static
COPY templates templates
RUN python -m venv /opt/anchorlab \
    && /opt/anchorlab/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres]'

FROM base
COPY --from=build /opt/anchorlab /opt/anchorlab
# A new volume takes the owner and the mode of the folder that it is mounted on.
RUN useradd --uid 10001 --create-home anchorlab && install -d -o anchorlab -g anchorlab -m 700 /data
ENV PATH=/opt/anchorlab/bin:$PATH ANCHORLAB_HOME=/data ANCHORLAB_KNOWLEDGE_DIR=/data/knowledge PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8765
CMD ["anchorlab", "serve", "--host", "0.0.0.0"]
