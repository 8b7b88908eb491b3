"""Kokoro-82M, run by ONNX Runtime."""
