"""Writes models as ONNX. Every module here needs the `onnx` package."""
