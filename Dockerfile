# `docker build .` makes the site. `docker build --target models .` adds what a model worker needs.

FROM python:3.11-slim-bookworm AS build
# MeetEval has no wheel, and takes about three minutes to compile.
RUN apt-get update && apt-get install -y --no-install-recommends g++
WORKDIR /src
COPY requirements.txt ./
RUN python -m venv /opt/speechboard && /opt/speechboard/bin/pip install --constraint requirements.txt meeteval
COPY . ./
RUN /opt/speechboard/bin/pip install --constraint requirements.txt '.[mecab,meeteval,postgres,s3]'

FROM build AS build-models
RUN /opt/speechboard/bin/pip install --constraint requirements.txt --requirement requirements-models.txt '.[dnsmos]'
# These two pin other versions of torch, transformers and NumPy than ours.
RUN python -m venv /opt/comet && /opt/comet/bin/pip install --requirement requirements-comet.txt
RUN python -m venv /opt/steb && /opt/steb/bin/pip install --requirement requirements-steb.txt

FROM python:3.11-slim-bookworm AS base
# The font is for Chinese, Japanese and Korean names in charts. It takes 5 MB, where Noto Sans CJK takes 90.
# Organizers' scoring programs run under bubblewrap, in a container that compose.programs.yaml has let do that.
RUN apt-get update && apt-get install -y --no-install-recommends fonts-wqy-microhei bubblewrap && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home speechboard && install -d -o speechboard -m 700 /data /models
ENV PATH=/opt/speechboard/bin:$PATH SPEECHBOARD_DATA_DIR=/data HF_HOME=/models PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
ENTRYPOINT ["speechboard"]

FROM base AS models
COPY --from=build-models /opt /opt
ENV SPEECHBOARD_COMET_PYTHON=/opt/comet/bin/python \
    SPEECHBOARD_BEATS_PYTHON=/opt/steb/bin/python \
    SPEECHBOARD_ECAPA_PYTHON=/opt/steb/bin/python
CMD ["worker", "gpu"]

FROM base AS site
COPY --from=build /opt/speechboard /opt/speechboard
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["serve", "--host", "0.0.0.0", "--model-workers", "0"]
