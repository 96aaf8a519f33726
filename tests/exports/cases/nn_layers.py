"""The common paddle.nn layers and their functional forms."""

import paddle
from paddle import nn
from paddle.nn import functional as F

from .table import floats, functions, image, ints, layers, positive

ACTIVATIONS = """CELU ELU GELU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid LogSoftmax Mish ReLU ReLU6
RReLU SELU Sigmoid Silu Softmax Softplus Softshrink Softsign Swish Tanh Tanhshrink ThresholdedReLU"""

layers(floats(2, 4, 5, low=-7, high=7), **{f"nn_{name}": getattr(nn, name) for name in ACTIVATIONS.split()})
functions(
    floats(2, 4, 6, low=-7, high=7),
    activation_options=lambda x: [
        F.gelu(x, approximate=True),
        F.leaky_relu(x, 0.3),
        F.elu(x, 0.5),
        F.softplus(x, 2, 5),
        F.hardtanh(x, -2, 3),
        F.softshrink(x, 1.5),
        F.softmax(x, 1),
        F.glu(x),
    ],
    normalize=lambda x: [F.normalize(x), F.normalize(x, p=1, axis=2), F.cosine_similarity(x, x * x)],
    dropout_modes=lambda x: [
        F.dropout(x, 0.3, training=False, mode="downscale_in_infer"),
        F.dropout(x, training=False),
    ],
)
layers(
    floats(2, 4, 11, free=(0, 2)),
    nn_Conv1D=lambda: nn.Conv1D(4, 6, 3, stride=2, padding=1),
    nn_Conv1DTranspose=lambda: nn.Conv1DTranspose(4, 6, 3, stride=2),
    nn_BatchNorm1D=lambda: nn.BatchNorm1D(4),
    nn_InstanceNorm1D=lambda: nn.InstanceNorm1D(4),
    nn_MaxPool1D=lambda: nn.MaxPool1D(3, 2, 1),
    nn_AvgPool1D=lambda: nn.AvgPool1D(3, 2, 1),
    nn_AdaptiveAvgPool1D=lambda: nn.AdaptiveAvgPool1D(4),
    nn_AdaptiveMaxPool1D=lambda: nn.AdaptiveMaxPool1D(4),
    nn_Pad1D=lambda: nn.Pad1D([1, 2], mode="replicate"),
    nn_Upsample_linear=lambda: nn.Upsample(size=[17], mode="linear", data_format="NCW"),
)
layers(
    image(2, 4, 8, 10),
    nn_Conv2D=lambda: nn.Conv2D(4, 6, 3, padding=1),
    nn_Conv2D_same=lambda: nn.Conv2D(4, 6, (3, 2), stride=2, padding="SAME", groups=2),
    nn_Conv2D_reflect=lambda: nn.Conv2D(4, 6, 3, padding=2, dilation=2, padding_mode="reflect"),
    nn_Conv2D_depthwise=lambda: nn.Conv2D(4, 8, 3, padding=[1, 0, 2, 1], groups=4),
    nn_Conv2DTranspose=lambda: nn.Conv2DTranspose(4, 6, 3, stride=2, padding=1, output_padding=1),
    nn_Conv2DTranspose_depthwise=lambda: nn.Conv2DTranspose(4, 4, 4, stride=2, padding=1, groups=4),
    nn_BatchNorm=lambda: nn.BatchNorm(4, act="relu"),
    nn_BatchNorm2D=lambda: nn.BatchNorm2D(4),
    nn_BatchNorm2D_plain=lambda: nn.BatchNorm2D(4, weight_attr=False, bias_attr=False),
    nn_InstanceNorm2D=lambda: nn.InstanceNorm2D(4),
    nn_GroupNorm=lambda: nn.GroupNorm(2, 4),
    nn_PReLU=lambda: nn.Sequential(nn.PReLU(), nn.PReLU(4)),
    nn_Maxout=lambda: nn.Maxout(2),
    nn_Softmax2D=nn.Softmax2D,
    nn_MaxPool2D=lambda: nn.MaxPool2D(3, 2, ceil_mode=True),
    nn_MaxPool2D_mask=lambda: nn.MaxPool2D(2, 2, return_mask=True),
    nn_AvgPool2D=lambda: nn.AvgPool2D(3, 2, 1, exclusive=False),
    nn_AdaptiveAvgPool2D=lambda: nn.AdaptiveAvgPool2D((3, 4)),
    nn_AdaptiveMaxPool2D=lambda: nn.AdaptiveMaxPool2D((3, 4)),
    nn_Pad2D=lambda: nn.Sequential(nn.Pad2D([1, 2, 0, 1], value=1.5), nn.Pad2D(2, "circular"), nn.Pad2D(1, "reflect")),
    nn_ZeroPad2D=lambda: nn.ZeroPad2D([1, 0, 2, 1]),
    nn_Upsample_nearest=lambda: nn.Upsample(scale_factor=2),
    nn_Upsample_bilinear=lambda: nn.Upsample(scale_factor=1.5, mode="bilinear"),
    nn_Upsample_bicubic=lambda: nn.Upsample(size=(11, 7), mode="bicubic"),
    nn_Upsample_area=lambda: nn.Upsample(size=(3, 4), mode="area"),
    nn_UpsamplingBilinear2D=lambda: nn.UpsamplingBilinear2D(size=(13, 5)),
    nn_PixelShuffle=lambda: nn.PixelShuffle(2),
    nn_PixelUnshuffle=lambda: nn.PixelUnshuffle(2),
    nn_ChannelShuffle=lambda: nn.ChannelShuffle(2),
    nn_Unfold=lambda: nn.Unfold([2, 3], 2, 1),
    nn_Dropout=lambda: nn.Sequential(nn.Dropout(), nn.Dropout2D(), nn.AlphaDropout(), nn.Tanh()),
)
layers(
    floats(2, 6, 7, 4),
    nn_channels_last=lambda: nn.Sequential(
        nn.Conv2D(4, 6, 3, data_format="NHWC"),
        nn.BatchNorm2D(6, data_format="NHWC"),
        nn.MaxPool2D(2, 1, data_format="NHWC"),
        nn.Upsample(scale_factor=2, data_format="NHWC"),
        nn.GroupNorm(2, 6, data_format="NHWC"),
    ),
    nn_LayerNorm=lambda: nn.Sequential(nn.LayerNorm([7, 4]), nn.LayerNorm(4, weight_attr=False, bias_attr=False)),
    nn_LocalResponseNorm=lambda: nn.LocalResponseNorm(3),
    nn_Linear=lambda: nn.Sequential(nn.Linear(4, 3), nn.Flatten(), nn.Linear(126, 5, bias_attr=False)),
    nn_Unflatten=lambda: nn.Unflatten(1, [2, 3]),
    nn_weight_norm=lambda: nn.utils.weight_norm(nn.Linear(4, 3)),
    nn_SpectralNorm=lambda: nn.SpectralNorm([2, 6, 7, 4], dim=1, power_iters=2),
)
layers(
    floats(2, 2, 4, 5, 6),
    nn_Conv3D=lambda: nn.Sequential(nn.Conv3D(2, 3, 3, padding=1), nn.BatchNorm3D(3), nn.InstanceNorm3D(3)),
    nn_Conv3DTranspose=lambda: nn.Conv3DTranspose(2, 3, 2, stride=2),
    nn_Pool3D=lambda: nn.Sequential(nn.MaxPool3D(2, 1), nn.AvgPool3D(2, 1), nn.AdaptiveAvgPool3D(2)),
    nn_AdaptiveMaxPool3D=lambda: nn.AdaptiveMaxPool3D(2),
    nn_Pad3D=lambda: nn.Pad3D([1, 0, 1, 2, 0, 1]),
    nn_Upsample_trilinear=lambda: nn.Upsample(scale_factor=2, mode="trilinear", data_format="NCDHW"),
)
layers(floats(2, 12, 12), nn_Fold=lambda: nn.Fold([4, 5], 2))
layers(floats(3, 4), floats(3, 5), nn_Bilinear=lambda: nn.Bilinear(4, 5, 2))
layers(floats(3, 4), floats(3, 4), nn_PairwiseDistance=nn.PairwiseDistance)
layers(ints(2, 5, high=6, free=(0, 1)), nn_Embedding=lambda: nn.Embedding(6, 4, padding_idx=1))
functions(
    image(2, 3, 6, 8),
    image(2, 3, 9, 5),
    resize_like=lambda x, y: [
        F.interpolate(x, paddle.shape(y)[2:], mode="bilinear"),
        F.interpolate(x, [paddle.shape(y)[2], 4]),
        F.interpolate(x, y.shape[2:], mode="bilinear", align_corners=True),
    ],
    pad_forms=lambda x, y: [F.pad(x, [0, 0, 1, 0, 0, 2, 1, 1], value=2.0), F.pad(y, paddle.shape(x).astype("int32"))],
    max_unpool=lambda x, y: [F.max_unpool2d(*F.max_pool2d(x, 2, return_mask=True), 2, output_size=[6, 8]), y * 2],
)
functions(
    image(2, 3, 6, 8),
    floats(2, 4, 5, 2, low=-1.2, high=1.2),
    grid_sample=lambda x, grid: [F.grid_sample(x, grid), F.grid_sample(x, grid, "nearest", "reflection", False)],
)
functions(floats(2, 2, 3), affine_grid=lambda theta: F.affine_grid(theta, [2, 3, 4, 5]))
functions(floats(4, 8, 3, 3), temporal_shift=lambda x: F.temporal_shift(x, 2))
functions(ints(4, high=5), one_hot=lambda x: F.one_hot(x, 5), sequence_mask=lambda x: F.sequence_mask(x, 6))
functions(floats(4, 5), ints(4, high=5), cross_entropy=lambda x, label: F.cross_entropy(x, label))
functions(
    floats(4, 5),
    positive(4, 5),
    regression_losses=lambda x, y: [F.mse_loss(x, y), F.l1_loss(x, y), F.binary_cross_entropy_with_logits(x, y)],
)


class WithLengths(nn.Layer):
    def __init__(self, rnn):
        super().__init__()
        self.rnn = rnn

    def forward(self, x, lengths):
        return self.rnn(x, sequence_length=lengths)


class CausalDecoder(nn.Layer):
    def __init__(self):
        super().__init__()
        self.decoder = nn.TransformerDecoderLayer(8, 2, 16, activation="gelu", normalize_before=True)

    def forward(self, x, memory):
        length = paddle.shape(x)[1]
        return self.decoder(x, memory, paddle.triu(paddle.full([length, length], float("-inf")), 1))


SEQUENCE = floats(2, 5, 8, free=(0, 1))
layers(
    SEQUENCE,
    nn_SimpleRNN=lambda: nn.SimpleRNN(8, 6, 2),
    nn_LSTM=lambda: nn.LSTM(8, 6, 2, direction="bidirect"),
    nn_GRU=lambda: nn.GRU(8, 6, time_major=True),
    nn_RNN_of_LSTMCell=lambda: nn.RNN(nn.LSTMCell(8, 6)),
    nn_BiRNN_of_GRUCell=lambda: nn.BiRNN(nn.GRUCell(8, 6), nn.GRUCell(8, 6)),
    nn_MultiHeadAttention=lambda: nn.MultiHeadAttention(8, 2),
    nn_TransformerEncoder=lambda: nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16), 2),
)
layers(
    SEQUENCE,
    ints(2, low=2, high=6),
    nn_LSTM_lengths=lambda: WithLengths(nn.LSTM(8, 6, direction="bidirect")),
    nn_RNN_lengths=lambda: WithLengths(nn.RNN(nn.SimpleRNNCell(8, 6))),
)
layers(SEQUENCE, SEQUENCE, nn_Transformer=lambda: nn.Transformer(8, 2, 1, 1, 16), nn_causal_decoder=CausalDecoder)
functions(
    floats(2, 5, 2, 4),
    paddle3_only=True,
    attention=lambda x: F.scaled_dot_product_attention(x, x * 2, x + 1, is_causal=True),
)
functions(floats(2, 8), paddle3_only=True, swiglu=lambda x: paddle.incubate.nn.functional.swiglu(x))
layers(image(2, 4, 8, 10), paddle3_only=True, nn_LPPool2D=lambda: nn.LPPool2D(2, 2))
