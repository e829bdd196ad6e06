# MODELS=0 leaves out torch and transformers.
PYTHON ?= python3
MODELS ?= 1
ARGS ?=

VENV := .venv
PIP := $(VENV)/bin/python -m pip --disable-pip-version-check
INSTALL := $(PIP) install --quiet --constraint requirements.txt
WITH_UV := $(INSTALL) uv && $(VENV)/bin/uv pip install --quiet --python $(VENV)/bin/python --constraint requirements.txt --editable .
SOURCES := pyproject.toml requirements.txt

# uv compiles no module as it installs, so each of the site's processes would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-fast test-vllm check-gpu install lint manual requirements translations

demo: $(VENV)/.site
	@[ "$(MODELS)" = 0 ] || $(MAKE) --no-print-directory $(VENV)/.models || echo "Going on without the models."
	@MODELS=$(MODELS) exec $(VENV)/bin/speechboard demo $(ARGS)

test: install
	OMP_NUM_THREADS=1 $(VENV)/bin/python -m pytest -n 2 --dist loadgroup --no-loadscope-reorder $(ARGS)

test-fast: $(VENV)/.dev
	OMP_NUM_THREADS=1 $(VENV)/bin/python -m pytest -n 2 --dist worksteal --no-migrations \
		--hypothesis-profile brief -m 'not slow' $(ARGS)

test-vllm: install
	.ci/install-vllm
	$(VENV)/bin/python -m pytest tests/with_vllm $(ARGS)

# Every step runs, so that one report has all that failed.
check-gpu: install
	@$(VENV)/bin/python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "torch sees no GPU.")'
	@status=0; \
	$(VENV)/bin/python -m pytest -q tests/live/test_speech.py || status=1; \
	$(VENV)/bin/python -m pytest -q -m torch tests/scoring || status=1; \
	for name in batches speed resubmission; do $(VENV)/bin/python -m benchmarks.s2st_$$name || status=1; done; \
	exit $$status

install: $(VENV)/.dev $(if $(filter 0,$(MODELS)),,$(VENV)/.model-tests)

lint: install
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

manual: $(VENV)/.dev
	$(VENV)/bin/python -m sphinx --quiet --fail-on-warning --fresh-env docs build/manual
	@echo "Open build/manual/index.html."

translations: $(VENV)/.dev
	$(VENV)/bin/python -m tests.catalogues $(ARGS)

# For the oldest Python that pyproject.toml admits, whichever one runs this.
requirements: $(VENV)/.dev
	$(VENV)/bin/uv pip compile --quiet --python-version 3.11.0 --no-header --no-annotate \
		--extra dev --extra mecab --extra meeteval --extra postgres --extra s3 --output-file requirements.txt pyproject.toml

$(VENV)/bin/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Speechboard needs Python 3.11 or newer. Name one, as in: make demo PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

# uv is far quicker, but does not read pip's settings. So pip installs where those name an index or a proxy, or if uv fails.
$(VENV)/.site: $(SOURCES) | $(VENV)/bin/python
	@echo "Installing into $(VENV)."
	@! $(PIP) config list | grep -Eq '\.(index-url|no-index|proxy)=' && $(WITH_UV) || $(INSTALL) --editable .
	@$(VENV)/bin/python -m compileall -q platform scoring
	@touch $@

$(VENV)/.dev: $(VENV)/.site
	@command -v $${CXX:-c++} >/dev/null || { echo "MeetEval needs a C++ compiler. Debian and Ubuntu:" \
		"apt install g++ python3-dev. Fedora: dnf install gcc-c++ python3-devel. macOS: xcode-select --install."; exit 1; }
	@$(VENV)/bin/python -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' || \
		{ echo "MeetEval needs Python's headers. Debian and Ubuntu: apt install python3-dev. Fedora: dnf install python3-devel."; exit 1; }
	@echo "Installing MeetEval and the tools of the tests. The first time, MeetEval is compiled, which takes about three minutes."
	$(INSTALL) --editable '.[dev,mecab,meeteval,postgres,s3]'
	@touch $@

# Pinned apart from the rest, since what torch depends on differs between its CPU and CUDA builds.
$(VENV)/.models: $(VENV)/.site requirements-models.txt
	@echo "Installing torch and transformers, for Whisper. That is several gigabytes, and MODELS=0 leaves them out."
	$(INSTALL) --requirement requirements-models.txt
	@touch $@

# What the tests need to convert a small model, to serve one, to make a reference, and for DNSMOS and PESQ.
$(VENV)/.model-tests: $(VENV)/.models
	$(INSTALL) accelerate fastapi gguf openai python-multipart uvicorn librosa onnxruntime pesq silero-vad speechmos
	@touch $@
