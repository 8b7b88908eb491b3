# `docker compose up -d` runs voice-agent alone. docs/service.md explains how to add the other three.
services:
  voice-agent:
    build: .
    init: true
    restart: unless-stopped
    ports:
      - "${LISTEN_ON:-127.0.0.1}:8000:8000"
    env_file:
      - path: .env
        required: false
    # These win over .env, where they would describe the host.
    environment:
      VOICE_AGENT_DATA_DIR: /data
      VOICE_AGENT_MODELS_DIR: /models
      VOICE_AGENT_HOST: 0.0.0.0
      VOICE_AGENT_PORT: 8000
    volumes:
      - data:/data
      - models:/models
    depends_on:
      postgres:
        condition: service_healthy
        required: false
      ollama:
        condition: service_started
        required: false

  postgres:
    profiles: [postgres]
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: voice_agent
      # There is no default, and PostgreSQL refuses to start without one.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=voice_agent]
      interval: 5s
      start_period: 1m

  ollama:
    profiles: [ollama]
    image: ollama/ollama
    restart: unless-stopped
    volumes:
      - ollama:/root/.ollama

  gpt-sovits:
    profiles: [gpt-sovits]
    image: xxxxrt666/gpt-sovits:latest-cu128
    restart: unless-stopped
    working_dir: /workspace/GPT-SoVITS
    # The image keeps its weights in /workspace/models, and only its own default command links them in.
    command:
      - bash
      - -lec
      - |
        for folder in pretrained_models text/G2PWModel; do
          rm -rf "GPT_SoVITS/$$folder"
          ln -s "/workspace/models/$${folder##*/}" "GPT_SoVITS/$$folder"
        done
        exec python api_v2.py -a 0.0.0.0 -p 9880
    shm_size: 8g
    volumes:
      # It reads a voice's recording from its own disk, at the path that voice-agent gives.
      - data:/data:ro
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

volumes:
  data:
  models:
  postgres:
  ollama:
