"""What marks a saved model as ours, and the version of its format."""

MODEL_TYPE = "bert-crf"
FORMAT_VERSION = 2
FLAT_FORMAT_VERSION = 1  # a model with one chain needs nothing newer
