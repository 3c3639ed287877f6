PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test gpu label-studio

demo: $(READY)
	$(BIN)/accelerate launch train.py --config configs/demo.yaml
	$(BIN)/python predict.py --model runs/demo --to colour data/demo/sample.txt

test: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

# Checks the GPU against the CPU, then times it.
gpu: $(READY)
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'no GPU found'"
	$(BIN)/pytest tests/test_gpu.py
	$(BIN)/python -m benchmarks.gpu

# A labelling round in a real Label Studio, whose dependencies need an environment of their own.
label-studio: $(READY)
	$(PYTHON) -m venv .venv/label-studio
	.venv/label-studio/bin/pip install --quiet label-studio==1.23.2
	BERT_CRF_LABEL_STUDIO=$(CURDIR)/.venv/label-studio/bin/label-studio \
		$(BIN)/pytest tests/server/label_studio/test_real_server.py

$(READY): pyproject.toml requirements.txt .python-version
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e ".[dev]"
	touch $@
