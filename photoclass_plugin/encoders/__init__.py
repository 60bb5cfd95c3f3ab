"""Neural networks that turn a picture or a text into an embedding, on ONNX Runtime."""
