"""Small networks built the way that detection, OCR and language toolkits build theirs."""

import paddle
from paddle import nn
from paddle.nn import functional as F

from .table import floats, image, ints, layers


class DetrHead(nn.Layer):
    """Query selection, deformable attention and top-k post-processing."""

    def __init__(self):
        super().__init__()
        self.score, self.box, self.offset = nn.Linear(4, 3), nn.Linear(4, 4), nn.Linear(4, 6)

    def forward(self, features, size):
        batch, height, width = paddle.shape(features)[0], paddle.shape(features)[2], paddle.shape(features)[3]
        rows, columns = paddle.meshgrid(paddle.arange(height, dtype="float32"), paddle.arange(width, dtype="float32"))
        centres = (paddle.stack([columns, rows], -1).reshape([1, -1, 2]) + 0.5) / 8
        valid = ((centres > 0.1) * (centres < 0.9)).all(-1, keepdim=True)
        memory = features.flatten(2).transpose([0, 2, 1])
        memory = paddle.where(valid, memory, paddle.to_tensor(0.0))
        _, best = paddle.topk(self.score(memory).max(-1) + centres.sum(-1) * 0.1, 5, axis=1)
        images = paddle.arange(batch).unsqueeze(-1).tile([1, 5])
        queries = paddle.gather_nd(memory, paddle.stack([images, best], -1))
        grid = F.sigmoid(self.offset(queries)).reshape([batch, 5, 3, 2]) * 2 - 1
        queries = queries + F.grid_sample(features, grid, align_corners=False).sum(-1).transpose([0, 2, 1])
        scores, index = paddle.topk(F.sigmoid(self.score(queries)).flatten(1), 5)
        boxes = paddle.gather_nd(F.sigmoid(self.box(queries)), paddle.stack([images, index // 3], -1))
        boxes *= paddle.floor(size + 0.5).flip(1).tile([1, 2]).unsqueeze(1)
        result = paddle.concat([(index % 3).unsqueeze(-1).astype("float32"), scores.unsqueeze(-1), boxes], -1)
        return result.reshape([-1, 6]), paddle.to_tensor(5, "int32").tile([batch])


class GreedyDecoder(nn.Layer):
    """Generates tokens with a growing cache until every sequence has ended."""

    def __init__(self):
        super().__init__()
        self.embed, self.position, self.project = nn.Embedding(6, 8), nn.Embedding(9, 8), nn.Linear(8, 6)

    def forward(self, memory):
        batch = paddle.shape(memory)[0]
        tokens, unfinished = paddle.zeros([batch, 1], "int64"), paddle.ones([batch], "int64")
        cache = memory
        step = paddle.full([], 0, "int64")
        while step < 6:
            query = self.embed(tokens[:, -1:]) + self.position(step.reshape([1, 1]))
            cache = paddle.concat([cache, query], 1)
            weights = F.softmax(paddle.matmul(query, cache, transpose_y=True) * 8**-0.5)
            token = paddle.argmax(self.project(weights @ cache + query)[:, -1, :], -1) * unfinished
            tokens = paddle.concat([tokens, token.unsqueeze(1)], -1)
            unfinished = unfinished * (token != 2).astype("int64")
            step += 1
            if (paddle.cumsum((tokens == 2).astype("int64"), 1)[:, -1] >= 1).all():
                break
        return tokens, cache


class WindowAttention(nn.Layer):
    """A shifted-window block with a table of relative positions."""

    def __init__(self):
        super().__init__()
        self.norm, self.qkv = nn.LayerNorm(4), nn.Linear(4, 12)
        self.table = self.create_parameter([7, 2])
        self.register_buffer("relative", paddle.arange(4)[:, None] - paddle.arange(4) + 3)

    def forward(self, x):
        x = F.pad(self.norm(x), [0, 1, 0, 1], data_format="NHWC")
        windows = paddle.roll(x, (-1, -1), (1, 2)).reshape([-1, 2, 2, 2, 2, 4]).transpose([0, 1, 3, 2, 4, 5])
        q, k, v = self.qkv(windows.reshape([-1, 4, 4])).reshape([-1, 4, 3, 2, 2]).transpose([2, 0, 3, 1, 4])
        bias = paddle.index_select(self.table, self.relative.flatten()).reshape([4, 4, 2]).transpose([2, 0, 1])
        return F.softmax(paddle.mm(q, k.transpose([0, 1, 3, 2])) + bias[None]) @ v


class TextEncoder(nn.Layer):
    """Embeddings, a padding mask and a pooler, as in BERT."""

    def __init__(self):
        super().__init__()
        self.word, self.position = nn.Embedding(5, 8, padding_idx=0), nn.Embedding(9, 8)
        self.encoder = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu")

    def forward(self, ids):
        ones = paddle.ones_like(ids)
        mask = paddle.unsqueeze((ids == 0).astype("float32") * -1e4, [1, 2])
        hidden = self.encoder(self.word(ids) + self.position(paddle.cumsum(ones, 1) - ones), mask)
        return hidden, paddle.tanh(hidden[:, 0])


layers(image(2, 4, 6, 7), floats(2, 2, low=100, high=200), network_detr_head=DetrHead)
layers(floats(2, 3, 8, free=(0, 1)), network_greedy_decoder=GreedyDecoder)
layers(floats(2, 3, 3, 4), network_window_attention=WindowAttention)
layers(ints(2, 6, high=5, free=(0, 1)), network_text_encoder=TextEncoder)
