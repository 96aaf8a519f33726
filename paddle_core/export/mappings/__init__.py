"""The ONNX form of each op, by family. `export.table` imports every module here."""
