# CLUENER, labelled by Xu et al. (2020). Its test labels are not public, so the public dev file
# serves as test, and part of train is held out as dev data.
output_dir: runs/cluener
data:
  name: cluener
  train:
    url: https://raw.githubusercontent.com/gaohongkui/GlobalPointer_pytorch/64d5cb881b880848c84c9d6200ca42ed7d9658b3/datasets/cluener/train.json
    sha256: 60299d202779dc84f3c3bd81f4dc08f5323d0dbf762cb50cd62dd51aa9a871f8
  test:
    url: https://raw.githubusercontent.com/gaohongkui/GlobalPointer_pytorch/64d5cb881b880848c84c9d6200ca42ed7d9658b3/datasets/cluener/dev.json
    sha256: 90036b59832e007c45d11eafe5ed80549f58a18a29aaa7fe8b1229622c69ec38
