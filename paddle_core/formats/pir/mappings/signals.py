"""Fourier transforms and framing."""

from paddle_core.formats.pir.records import BOOL, INT, LONG, LONGS, STR, twin

_FFT = {"axes": LONGS, "normalization": STR, "forward": BOOL}

twin("fft_c2c", **_FFT)
twin("fft_c2r", last_dim_size=LONG, **_FFT)
twin("fft_r2c", onesided=BOOL, **_FFT)
twin("frame", frame_length=INT, hop_length=INT, axis=INT)
twin("overlap_add", hop_length=INT, axis=INT)
twin("stft", ("X", "Window"), n_fft=INT, hop_length=INT, normalized=BOOL, onesided=BOOL)
