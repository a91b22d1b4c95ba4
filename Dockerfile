FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/evalsite \
    && /opt/evalsite/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[s3]"

FROM python:3.11-slim
RUN useradd --system --uid 10001 evalsite && install --directory --owner evalsite --mode 700 /data
COPY --from=build /opt/evalsite /opt/evalsite
ENV PATH=/opt/evalsite/bin:$PATH EVALSITE_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["evalsite"]
CMD ["web", "--host", "0.0.0.0"]
