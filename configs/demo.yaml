# The bundled, model-labelled demo corpus.
output_dir: runs/demo
data:
  name: demo
  train: data/demo/train.txt
  dev: data/demo/dev.txt
  test: data/demo/test.txt
train:
  epochs: 6
