PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test gpu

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
	$(BIN)/python -m benchmarks
	bash -c "time $(BIN)/accelerate launch --num_processes 1 train.py --config configs/msra.yaml \
		train.epochs=3 output_dir=runs/msra-timed overwrite=true"

$(READY): pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e ".[dev]"
	touch $@
