# Continues BERT's pre-training on your own text; add data.train=my.txt to the command.
output_dir: runs/pretrained
data:
  train: data/my-text.txt  # one sentence a line, and a blank line between documents
train:
  epochs: 3
  learning_rate: 5.0e-5
  whole_words: false
  next_sentence: true
