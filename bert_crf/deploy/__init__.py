"""Trained models on their way out: to the Hub, or to ONNX."""
