"""Post-training quantisation to int8."""

from paddle_core.surgery.quantizing.quantizer import LayerReport, QuantizationReport, quantize

__all__ = ["LayerReport", "QuantizationReport", "quantize"]
