"""Still pictures as Pillow and OpenCV write them."""

import io

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
from helpers import IDEAL, contents, noise, save_images
from hypothesis import given
from hypothesis import strategies as st

from eventreid_data import InputError, simulate
from eventreid_data.media.footage import passages
from eventreid_data.media.images import EncodedImage
from eventreid_data.media.names import in_time_order, ticks_of
from eventreid_data.pipeline.convert import convert

COLOUR = np.moveaxis(noise(3, 24, 16), 0, -1)


def waves(count=6):
    """Levels from 60 to 254 that drift sideways."""
    x = np.arange(32) + 2 * np.arange(count)[:, None, None] + np.zeros((1, 24, 1))
    return (157 + 97 * np.sin(x / 4)).astype(np.uint8)


def converted(folder, **keywords):
    root = folder.parents[1]
    return convert("folder", root, root.with_suffix(".store"), workers=1, **keywords)


def jpeg(image, **options):
    saved = io.BytesIO()
    image.save(saved, "JPEG", **options)
    return saved.getvalue()


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_shown_as_pillow_shows_it(tmp_path, ending, orientation):
    exif, path = PIL.Image.Exif(), tmp_path / f"turned.{ending}"
    exif[274] = orientation
    PIL.Image.fromarray(COLOUR).save(path, exif=exif)
    shown = np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(path)))
    assert (
        shown.shape[:2] == EncodedImage(path).size() == ((16, 24) if orientation > 4 else (24, 16))
    )
    assert np.array_equal(EncodedImage(path).rgb(), shown)


def test_exif_counts_behind_other_segments():
    exif = PIL.Image.Exif()
    exif[274] = 6
    data = jpeg(PIL.Image.fromarray(COLOUR), exif=exif)
    comment = b"\xff\xfe\x02\x02" + b"x" * 512
    assert EncodedImage("late.jpg", data[:2] + comment + data[2:]).grey().shape == (16, 24)


@pytest.mark.parametrize(
    "odd",
    [
        lambda data: data[:-2] + bytes(12) + data[-2:],
        lambda data: data + bytes(100),
        lambda data: data.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
        lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\2", 1),
        lambda data: jpeg(PIL.Image.open(io.BytesIO(data)).convert("CMYK")),
    ],
)
def test_an_odd_but_whole_jpeg_is_read_and_a_cut_one_is_not(odd):
    data = odd(jpeg(PIL.Image.fromarray(COLOUR)))
    shown = np.asarray(PIL.Image.open(io.BytesIO(data)).convert("RGB"))
    assert np.abs(EncodedImage("odd.jpg", data).rgb().astype(int) - shown).mean() < 1
    with pytest.raises(InputError, match=r"odd\.jpg: unreadable"):
        EncodedImage("odd.jpg", data[: len(data) * 3 // 4]).grey()


def test_a_file_of_several_pages_is_refused(tmp_path):
    first, *rest = map(PIL.Image.fromarray, noise(3))
    first.save(tmp_path / "stack.tif", save_all=True, append_images=rest)
    with pytest.raises(InputError, match="holds 3 pictures"):
        EncodedImage(tmp_path / "stack.tif").grey()


@pytest.mark.parametrize(
    ("bits", "ending", "colour"),
    [(8, "png", 0), (10, "png", 0), (12, "tif", 0), (14, "png", 1), (10, "tif", 1), (12, "pgm", 0)],
)
def test_unscaled_deep_pictures_give_the_events_of_their_8_bit_copies(
    tmp_path, bits, ending, colour
):
    (folder := tmp_path / "deep/1/c1").mkdir(parents=True)
    for number, image in enumerate(waves().astype(np.uint16) << (bits - 8)):
        cv2.imwrite(folder / f"{number}.{ending}", np.dstack([image] * 3) if colour else image)
    store = converted(folder, sensor="ideal", keep_grey=True)
    assert store.settings["bit_depth"] == bits
    assert store.frames("1/c1").sum() == pytest.approx(len(simulate(waves(), 25, IDEAL)), rel=0.01)
    assert np.abs(store.grey("1/c1", range(6)).astype(int) - waves()).max() <= 1


def test_a_pgm_says_what_is_white(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5\n# ours\n2 1\n1023\n\x03\xff\x00\xff")
    assert EncodedImage(tmp_path / "a.pgm").pixels(False, 10).tolist() == [[65535, 16336]]


def test_changes_below_one_level_of_255_reach_the_sensor(tmp_path):
    images = np.full((2, 4, 4), 65535, np.uint16)
    images[:, 0, 0] = 1024, 1270  # both would be cut to level 4
    folder = save_images(tmp_path / "deep/1/c1", images)
    store = converted(folder, sensor="ideal", pos_thres=0.02)
    # Below level 20 the response is linear: (1270 - 1024) / 257 * ln(20) / 20 is 0.143.
    assert store.frames("1/c1")[0, 1, 0, 0] == store.frames("1/c1").sum() == 7


def test_each_camera_has_its_own_depth_and_a_stated_one_is_checked(tmp_path):
    save_images(tmp_path / "deep/1/c1", waves().astype(np.uint16) * 4)
    folder = save_images(tmp_path / "deep/1/c2", waves().astype(np.uint16) * 256)
    store = converted(folder, sensor="ideal")
    assert store.frames("1/c1").sum() == pytest.approx(store.frames("1/c2").sum(), rel=0.01)
    with pytest.raises(InputError, match=r"c2/0001\.png: .* too bright for `bit_depth=10`"):
        converted(folder, bit_depth=10, overwrite=True)


def test_deep_arrays_are_simulated_at_their_depth():
    expected = simulate(waves(), 25, "noisy")
    assert np.array_equal(simulate(waves().astype(np.uint16) * 257, 25, "noisy"), expected)
    ten_bits = simulate(waves().astype(np.uint16) * 4, 25, "noisy", upsample=2)
    assert len(ten_bits) == pytest.approx(len(simulate(waves(), 25, "noisy", upsample=2)), rel=0.02)


@pytest.mark.parametrize(
    "stems",
    [
        "12 12.05 12.1 12.15 12.4 13",
        "t9.5 t9.75 t10.0 t10.25",
        "0,9 0,95 1,0 1,05",
        "1.8 1.9 1.10 1.11",
        "1699999999.96 1700000000.0 1700000000.04",
        "cam1.5_9.5 cam1.5_9.75 cam1.5_10.0",
        "f2 F10 f11",
    ],
)
def test_names_play_in_the_order_of_their_numbers(stems):
    names = [f"{stem}.png" for stem in stems.split()]
    assert in_time_order(names[::-1]) == names


@given(st.lists(st.integers(1, 10**6), unique=True), st.sampled_from([1, 10, 100, 1000]))
def test_any_printed_times_are_put_in_order(numbers, divisor):
    names = [f"{number / divisor}.jpg" for number in sorted(numbers)]
    assert in_time_order(sorted(names)) == names


@pytest.mark.parametrize(
    ("stems", "ticks"),
    [
        ("0 5 10 15", None),
        ("1 2 10", None),
        ("1000 1041 1079 1120", None),
        ("a1 b7 c90", None),
        ("0 5 10 25", (0, 1, 2, 5)),
        ("x_1 x_2 x_200", (0, 1, 199)),
        ("0.5 0.55 0.6 0.7", (0, 1, 2, 4)),
    ],
)
def test_gaps_are_found_in_the_numbers(tmp_path, stems, ticks):
    assert ticks_of(tmp_path, [f"{stem}.png" for stem in stems.split()]) == ticks


def test_one_number_twice_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"2\.jpg and 2\.png have the same number"):
        passages(tmp_path, ["1.png", "2.png", "2.jpg"])


def test_a_long_gap_ends_a_tracklet(tmp_path):
    parts = passages(tmp_path, [f"{number}.png" for number in (1, 2, 3, 200, 201, 203, 204)])
    assert [(part.names[0], part.ticks) for part in parts] == [
        ("1.png", None),
        ("200.png", (0, 1, 3, 4)),
    ]


@pytest.mark.parametrize("keep_events", [False, True])
def test_a_short_gap_keeps_its_time_and_holds_no_events(tmp_path, keep_events):
    folder = save_images(tmp_path / "gap/1/c1", waves(7))
    (folder / "0004.png").unlink()
    store = converted(folder, sensor="ideal", keep_events=keep_events)
    before, after = (len(simulate(part, 25, IDEAL)) for part in (waves(7)[:3], waves(7)[4:]))
    sums = store.frames("1/c1").sum((1, 2, 3))
    assert (sums[:2].sum(), sums[2:4].sum(), sums[4:].sum()) == (before, 0, after)
    assert store.edges_us("1/c1").tolist() == list(range(0, 240_001, 40_000))


def test_decimal_names_give_the_same_store(tmp_path):
    plain = save_images(tmp_path / "plain/1/c1", waves())
    seconds = save_images(tmp_path / "seconds/1/c1", waves())
    for number, path in enumerate(sorted(seconds.iterdir())):
        path.rename(seconds / f"{round(12 + number / 20, 2)}.png")
    assert contents(converted(seconds)) == contents(converted(plain))
