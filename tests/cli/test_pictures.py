"""Pictures as inputs. The model gives its input back, so each test sees the array that was fed."""

import sys
from pathlib import Path

import numpy as np
import pytest

from paddle_core import framework
from tests.formats.support import built

Image = pytest.importorskip("PIL.Image")

RGB = np.random.RandomState(0).randint(0, 256, (4, 6, 3)).astype("uint8")
GREY = RGB[..., 0]
FREE = (-1, 3, -1, -1)


def planar(pixels):
    return np.moveaxis(np.broadcast_to(np.atleast_3d(pixels), RGB.shape), -1, 0)[None] / 255


def save_echo(shape=FREE, dtype="float32"):
    built(lambda: ([x := framework.data("x", shape, dtype)], [framework.assign(x)])).save("echo")


@pytest.fixture
def fed(cli):
    Image.fromarray(RGB).save("a.png")

    def run(options="", file="a.png", shape=FREE, dtype="float32"):
        save_echo(shape, dtype)
        outcome = cli(f"run -i {file} {options} echo -f -o out.npy")
        assert outcome.status == 0, outcome.err
        return np.load("out.npy")

    return run


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (FREE, planar(RGB)),
        ((-1, -1, -1, -1), planar(RGB)),
        ((-1, -1, -1, 3), RGB[None] / 255),
        ((1, 4, 6, 3), RGB[None] / 255),
        ((-1, 4, -1, -1), np.concatenate([planar(RGB), np.ones((1, 1, 4, 6))], 1)),
        ((3, -1, -1), planar(RGB)[0]),
        ((4, 6, 3), RGB / 255),
        ((-1, 1, 4, 6), np.array(Image.fromarray(RGB).convert("L"))[None, None] / 255),
        ((-1, 4, 6), np.array(Image.fromarray(RGB).convert("L"))[None] / 255),
    ],
    ids=lambda value: str(value) if isinstance(value, tuple) else "",
)
def test_the_layout_is_the_inputs(fed, shape, expected):
    assert_close(fed(shape=shape), expected)


def test_the_dtype_is_the_inputs(fed):
    np.testing.assert_array_equal(fed(shape=(1, -1, -1, 3), dtype="uint8"), RGB[None], strict=True)
    assert fed(dtype="float64").dtype == np.float64


@pytest.mark.parametrize(
    ("shape", "options", "size"),
    [
        ((-1, 3, 8, 5), "", (8, 5)),
        ((-1, 3, 8, -1), "", (8, 12)),
        ((-1, 3, -1, 3), "", (2, 3)),
        (FREE, "--size 5", (5, 5)),
        (FREE, "--size 2,9", (2, 9)),
        ((-1, 3, 8, 8), "--size 2 9", (2, 9)),
    ],
)
def test_it_is_resized(fed, shape, options, size):
    expected = np.array(Image.fromarray(RGB).resize(size[::-1], Image.Resampling.BILINEAR))
    np.testing.assert_allclose(fed(options, shape=shape)[0].transpose(1, 2, 0) * 255, expected, atol=1.001)


@pytest.mark.parametrize("mean", ["0.1,0.2,0.3", "0.1 0.2 0.3", "[0.1, 0.2, 0.3]"])
def test_mean_and_std_follow_the_order_of_the_channels(fed, mean):
    expected = (planar(RGB[..., ::-1]) - np.reshape([0.1, 0.2, 0.3], (3, 1, 1))) / 0.5
    assert_close(fed(f"--bgr --std 0.5 --mean {mean}"), expected)


@pytest.mark.parametrize("name", ["b.BMP", "b.tiff", "b.ppm", "b.webp", "b.gif"])
def test_each_format_gives_the_same(fed, name):
    Image.fromarray(RGB).save(name, lossless=True)
    assert_close(fed(file=name), planar(RGB))
    assert_close(fed(file=Path(name).rename("download")), planar(RGB))


@pytest.mark.parametrize("name", ["b.png", "b.tiff", "b.jpg"])
def test_a_photo_is_turned_as_its_exif_says(fed, name):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    Image.fromarray(np.rot90(GREY)).save(name, exif=exif, **{"quality": 100} if name == "b.jpg" else {})
    np.testing.assert_allclose(fed(file=name), planar(GREY), atol=2.001 / 255 if name == "b.jpg" else 1e-6)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("b.png", GREY),
        ("b.png", GREY.astype("uint16") * 257),
        ("b.tiff", (GREY.astype("uint16") * 257).astype(">u2")),
        ("b.tiff", (GREY / 255).astype("float32")),
    ],
    ids=["8", "16", "big-endian", "float"],
)
def test_grey_of_any_depth_has_one_range(fed, name, pixels):
    Image.fromarray(pixels).save(name)
    assert_close(fed(file=name), planar(GREY))


def test_what_is_transparent_is_white(fed):
    Image.fromarray(np.dstack([np.zeros_like(RGB), 255 - GREY])).save("ink.png")
    assert_close(fed(file="ink.png"), planar(GREY))
    keyed = planar(np.where(GREY[0, 0] == GREY, 255, GREY))
    Image.fromarray(GREY).convert("P").save("palette.png", transparency=int(GREY[0, 0]))
    assert_close(fed(file="palette.png"), keyed)
    Image.fromarray(GREY.astype("uint16") * 257).save("deep.png", transparency=int(GREY[0, 0]) * 257)
    assert_close(fed(file="deep.png"), keyed)


def test_a_folder_of_pictures_is_a_run_for_each(cli, fed):
    save_echo()
    Path("photos").mkdir()
    for name in ("one.PNG", "two.bmp"):
        Image.fromarray(RGB).save(f"photos/{name}")
    for junk in ("._one.PNG", "Thumbs.db"):
        Path("photos", junk).write_bytes(b"junk")
    assert cli("run echo -i photos -o results").status == 0
    assert sorted(path.name for path in Path("results").iterdir()) == ["one.npz", "two.npz"]
    assert cli("diff echo echo -i photos --size 8").status == cli("profile MODEL -i a.png --runs 1").status == 0


@pytest.mark.parametrize(
    ("shape", "options", "status", "message"),
    [
        ((-1, 784), "-i a.png", 3, "'x' is float32 [?, 784], which a picture does not fit"),
        ((8, 3, 4, 6), "-i a.png", 3, "a batch of 8"),
        ((1, 1, 4, 6), "-i a.png --mean 0,0,0", 3, "give --mean and --std one number"),
        (FREE, "--random --bgr", 3, "--bgr is for pictures"),
        (FREE, "-i cut.png", 3, "'cut.png' cannot be read"),
        (FREE, "-i page.jpg", 3, "'page.jpg' is not a .npy or .npz file, nor a picture"),
        (FREE, "-i depth.tiff", 3, "not all from 0 to 1"),
        (FREE, "-i a.png --size 900000", 3, "too large a picture"),
        (FREE, "-i a.png --size 0", 2, "--size: '0' is not one size"),
        (FREE, "-i a.png --mean 1,2", 2, "--mean: '1,2' is not one number or three"),
        (FREE, "-i a.png --std 0", 2, "--std: '0' is not one positive number"),
        (FREE, "-i a.png --mean 127.5", 0, "divided by 255 before"),
    ],
)
def test_mistakes_are_named(cli, fed, shape, options, status, message):
    save_echo(shape)
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:-40])
    Path("page.jpg").write_text("<html>")
    Image.fromarray(GREY.astype("float32")).save("depth.tiff")
    outcome = cli(f"run echo {options}")
    assert outcome.status == status
    assert message in outcome.err


def test_a_size_that_the_model_cannot_take_points_to_the_option(cli, fed):
    built(lambda: ([x := framework.data("x", FREE)], [x + framework.full([32, 32], 1.0)])).save("picky")
    assert "--size sets another" in cli("run picky -i a.png").err
    assert cli("run picky -i a.png --size 32").status == 0


def test_without_pillow_the_message_says_what_to_install(cli, fed, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL.Image", None)
    assert "pip install Pillow" in cli("run MODEL -i a.png").err
