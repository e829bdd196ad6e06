# docs/deployment.md explains this file. Settings and the two passwords go in .env, beside it.
name: speechboard

x-environment: &environment
  DATABASE_URL: postgres://speechboard:${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}@postgres/speechboard
  REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}@redis:6379/0
  SPEECHBOARD_URL: ${SPEECHBOARD_URL:-http://localhost:8000}

x-site: &site
  build: {context: ., target: site}
  env_file: [{path: .env, required: false}]
  environment: *environment
  volumes: [data:/data]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

services:
  # Migrates, then runs gunicorn, the sweeper and the check workers.
  web:
    <<: *site
    command: [serve, --host, 0.0.0.0, --workers, "0", --model-workers, "0"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker: &worker
    <<: *site
    command: [worker, score]
    deploy: {replicas: 2} # one team can hold only one of them
    healthcheck: {disable: true} # the image's check asks a web server
    depends_on:
      web: {condition: service_healthy}

  # Short jobs go here while the others are busy with long ones.
  quick-worker:
    <<: *worker
    command: [worker, --quick, score]
    deploy: {replicas: 1}

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: speechboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, speechboard]
      interval: 5s
      retries: 12
    restart: unless-stopped

  # It only wakes workers, so it keeps nothing on disk.
  redis:
    image: redis:7.2
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

  # Runs the recognizer, its aligner, COMET, and the models for events and speakers.
  model-worker:
    <<: *site
    profiles: [gpu]
    build: {context: ., target: models}
    environment:
      <<: *environment
      SPEECHBOARD_LLM_URLS: ${SPEECHBOARD_LLM_URLS:-http://vllm:8000/v1}
      SPEECHBOARD_CAPTIONER_URLS: ${SPEECHBOARD_CAPTIONER_URLS:-http://captioner:8000/v1}
      SPEECHBOARD_BEATS_FOLDER: /steb/PretrainedSED
      SPEECHBOARD_ECAPA_FOLDER: /steb/UniSpeech
    volumes: [data:/data, models:/models, ./steb:/steb:ro]
    depends_on:
      web: {condition: service_healthy}
    deploy: &gpu
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  vllm: &vllm
    profiles: [gpu]
    image: vllm/vllm-openai:${VLLM_TAG:-v0.35.0}
    command:
      - ${VLLM_MODEL:-Qwen/Qwen3-30B-A3B-Instruct-2507}
      - --max-model-len=16384
      - --gpu-memory-utilization=${VLLM_GPU_SHARE:-0.85}
    environment:
      HF_TOKEN: ${HF_TOKEN:-}
      VLLM_API_KEY: ${SPEECHBOARD_LLM_API_KEY:-}
    volumes: [vllm:/root/.cache]
    shm_size: 8gb
    restart: unless-stopped
    deploy: *gpu

  captioner:
    <<: *vllm
    image: speechboard-captioner
    pull_policy: build
    build:
      # vLLM's image leaves out what reads audio.
      dockerfile_inline: |
        FROM vllm/vllm-openai:${VLLM_TAG:-v0.35.0}
        RUN uv pip install --system 'vllm[audio]'
    command:
      - ${CAPTIONER_MODEL:-Qwen/Qwen3-Omni-30B-A3B-Captioner}
      - --max-model-len=16384
    environment:
      CUDA_VISIBLE_DEVICES: ${CAPTIONER_GPU:-1}
      HF_TOKEN: ${HF_TOKEN:-}
      VLLM_API_KEY: ${SPEECHBOARD_CAPTIONER_API_KEY:-}

volumes:
  data:
  models:
  postgres:
  vllm:
