"""Neural networks that turn a picture or a text into a vector, on ONNX Runtime."""
