"""The size of quantised models, and how much of float32's reading int8 and bfloat16 keep. It needs Pillow."""

from pathlib import Path
from typing import Any

from harness import peers, text_lines, zoo
from harness.engines import make_feed
from harness.report import Report, megabytes

CALIBRATION_LINES = 32


def saved_share(model: Any, name: str) -> tuple[float, str]:
    """The size of its files, as a share of those of the workload that it was made from."""
    original = zoo.describe(name, with_onnx=False)
    prefix = peers.work_folder("quantizer") / name
    model.save(prefix)
    after = sum(prefix.with_suffix(suffix).stat().st_size for suffix in (".pdmodel", ".pdiparams"))
    before = sum(Path(original[part]).stat().st_size for part in ("program", "params"))
    forms = [layer.form for layer in model.quantization.layers]
    layers = ", ".join(f"{forms.count(form)} {form}" for form in sorted(set(forms), reverse=True))
    return after / before, f"{megabytes(after)} of {megabytes(before)}; layers: {layers}"


def compare_sizes(report: Report) -> None:
    import paddle_core as pc

    for way in ("weights alone", "calibrated"):
        if report.only in (work := f"resnet50, {way}: size"):
            original = zoo.describe("resnet50", with_onnx=False)
            samples = [make_feed(original["inputs"])] if way == "calibrated" else None
            share, detail = saved_share(pc.load(original["program"]).quantize(samples), "resnet50")
            report.ratio(work, share, detail=detail, at_most=0.3)


def compare_readings(report: Report) -> None:
    import paddle_core as pc
    from paddle_core.kernels import cpu

    titles = {way: f"ocr_v4_rec, {way}: lines kept" for way in ("weights alone", "calibrated", "bfloat16")}
    if not any(report.only in title for title in titles.values()):
        return
    path = zoo.describe("ocr_v4_rec", with_onnx=False)["program"]
    model, lines = pc.load(path), list(text_lines.render(100 if report.quick else 500, seed=0))
    expected = text_lines.read(model.run, lines)

    def compare(way: str, other: Any, detail: str) -> None:
        same = sum(ours == theirs for ours, theirs in zip(text_lines.read(other.run, lines), expected, strict=True))
        report.ratio(titles[way], same / len(lines), 0.98, f"{same} of {len(lines)}; {detail}")

    for way, samples in (("weights alone", None), ("calibrated", text_lines.render(CALIBRATION_LINES, seed=1))):
        if report.only in titles[way]:
            quantized = model.quantize(samples)
            compare(way, quantized, saved_share(quantized, "ocr_v4_rec")[1])
    if report.only in titles["bfloat16"]:
        features = cpu.get_features()
        is_native = "avx512_bf16" in features
        cpu.set_features(features if is_native else ["bf16_model"])
        compare("bfloat16", pc.load(path, precision="bfloat16"), "native" if is_native else "instructions modelled")
        cpu.set_features(features)


def main(report: Report) -> None:
    compare_sizes(report)
    compare_readings(report)
