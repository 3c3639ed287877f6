output_dir: model
seed: 0
data:
  name: corpus
  train:
  - path: ../corpus.jsonl
  encoding: utf-8
  dev: []
  test: []
  unlabelled: []
  rename: {}
model:
  encoder: ../encoder
  dropout: 0.0
  tokens: auto
  bilstm: 0
  nested: auto
  frozen_layers: 0
train:
  accumulation_steps: 1
  learning_rate: 0.01
  head_learning_rate: 0.01
  weight_decay: 0.01
  warmup: 0.1
  averaging: 0.15
  precision: float32
  cuda_graphs: auto
  trackers: []
  joined: 0.25
  epochs: 15
  batch_tokens: 256
hub:
  public: false
