"""What marks a saved model as ours, and the version of its format."""

MODEL_TYPE = "bert-crf"
FORMAT_VERSION = 1
