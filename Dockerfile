FROM python:3.13-slim

# The embedded language model needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 1000 --create-home voice-agent && install -d -o voice-agent -g voice-agent -m 700 /data /models

COPY . /src
RUN python3 -m venv /opt/voice-agent && /opt/voice-agent/bin/pip install --no-cache-dir "/src[postgres,search]" && rm -rf /src

ENV PATH=/opt/voice-agent/bin:$PATH
ENV VOICE_AGENT_DATA_DIR=/data VOICE_AGENT_MODELS_DIR=/models VOICE_AGENT_HOST=0.0.0.0
USER voice-agent
WORKDIR /data
VOLUME ["/data", "/models"]
EXPOSE 8000

# The first start downloads the models.
HEALTHCHECK --start-period=30m CMD python3 -c "import http.client as h, os; \
c = h.HTTPConnection('127.0.0.1', int(os.environ.get('VOICE_AGENT_PORT') or 8000)); \
c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"
ENTRYPOINT ["voice-agent"]
CMD ["serve", "--no-browser"]
