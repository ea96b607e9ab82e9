PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

PARSERS ?= drafts registry dossier message answers approaches events
SECONDS ?= 60
TOOLS := .cache/bench
LOWEST := .cache/lowest
AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 @github/copilot@1.0.102 opencode-ai@1.19.5
OPENCODE_2 := @opencode/cli@2.2.5

.PHONY: test test-agents lint demo docs fuzz bench bench-evidence bench-definitions bench-import bench-capture bench-offer bench-withholding test-lowest

test: lint
	$(BIN)/pytest -n auto

test-agents: $(VENV)/installed
	npm install --silent --no-audit --ignore-scripts --prefix .cache/agents $(AGENTS)
	npm install --silent --no-audit --ignore-scripts --prefix .cache/agents/opencode2 $(OPENCODE_2)
	$(BIN)/pytest -m real_agents tests/agents

# Every direct dependency is at the lowest version that pyproject.toml allows; the tools are current.
test-lowest: $(VENV)/installed
	$(PYTHON) -m venv $(LOWEST)
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --no-deps --python $(LOWEST) pyproject.toml > $(LOWEST)/lowest.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/lowest.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest -n auto $(TESTS)

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	set -e; for platform in linux darwin win32; do \
		$(BIN)/mypy --platform $$platform --cache-dir .mypy_cache/$$platform; done

demo: $(VENV)/installed
	$(BIN)/python -m tools.demo

docs: $(VENV)/installed
	$(BIN)/python -m tools.reference
	$(BIN)/python -m tools.picture

fuzz: $(VENV)/installed
	$(BIN)/python -m pip install --quiet atheris
	set -e; for parser in $(PARSERS); do $(BIN)/python -m tools.fuzz $$parser $(SECONDS); done

# The package is installed as users have it: from a wheel, in an environment of its own.
bench: $(VENV)/installed $(TOOLS)/installed
	$(TOOLS)/venv/bin/pip install --quiet .
	$(BIN)/python -m tools.benchmarks $(TOOLS) $(PARTS)

bench-capture: $(VENV)/installed
	$(BIN)/python -m tools.benchmarks.capture_accuracy

bench-offer: $(VENV)/installed
	$(BIN)/python -m tools.benchmarks.offer_accuracy

bench-withholding: $(VENV)/installed
	$(BIN)/python -m tools.benchmarks.withholding

bench-definitions: $(VENV)/installed
	$(BIN)/python -m tools.benchmarks.definitions_accuracy

bench-import: $(VENV)/installed
	$(BIN)/python -m tools.benchmarks.importing

bench-evidence: $(VENV)/installed
	$(BIN)/python -m tools.benchmarks.evidence_accuracy

$(TOOLS)/installed:
	$(PYTHON) -m venv $(TOOLS)/venv
	$(TOOLS)/venv/bin/pip install --quiet check-jsonschema
	$(TOOLS)/venv/bin/pip install --quiet --target $(TOOLS)/sourcemeta sourcemeta-jsonschema
	npm install --silent --no-audit --prefix $(TOOLS) ajv-cli
	-python3.12 -m venv $(TOOLS)/legendary && $(TOOLS)/legendary/bin/pip install --quiet legendary-mcp==0.2.1
	touch $@

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
