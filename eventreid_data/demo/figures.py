"""Synthetic walking figures, drawn for the demo. They show no real person."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from .._support.arrays import Array, Image
from .._support.seeds import random_stream

HEIGHT, WIDTH = 128, 64
_SUBPIXEL_BITS = 4

Colour = tuple[int, ...]


@dataclass(frozen=True)
class Figure:
    """What stays the same about one figure from camera to camera."""

    shirt: Colour
    pattern: Colour
    trousers: Colour
    girth: float
    stature: float
    stripes: int
    upright_stripes: bool
    bag: int
    hat: bool
    stride: float

    @classmethod
    def random(cls, person: int) -> "Figure":
        random = random_stream(0, "figure", person)
        dark, light, trousers = (
            tuple(random.integers(*levels, 3).tolist())
            for levels in ((10, 90), (160, 255), (5, 80))
        )
        shirt, pattern = (dark, light) if random.random() < 0.5 else (light, dark)
        return cls(
            shirt,
            pattern,
            trousers,
            girth=random.uniform(7, 14),
            stature=random.uniform(0.82, 1),
            stripes=int(random.integers(5)),
            upright_stripes=random.random() < 0.4,
            bag=int(random.integers(3)),
            hat=random.random() < 0.4,
            stride=random.uniform(0.2, 0.5),
        )

    def draw(self, image: Image, x: float, lift: float, phase: float) -> None:
        def point(across: float, up: float) -> tuple[int, int]:
            place = x + across, HEIGHT - 5 - lift - up * self.stature
            return round(place[0] * 2**_SUBPIXEL_BITS), round(place[1] * 2**_SUBPIXEL_BITS)

        def line(
            start: tuple[float, float], end: tuple[float, float], colour: Colour, width: float
        ) -> None:
            cv2.line(
                image, point(*start), point(*end), colour, round(width), cv2.LINE_AA, _SUBPIXEL_BITS
            )

        swing, half = math.sin(phase) * self.stride, self.girth
        for side in (-1, 1):
            line((side * half / 3, 55), (side * 45 * swing, 3), self.trousers, half * 0.8)
        line((0, 62), (0, 88), self.shirt, 2 * half)
        for stripe in range(self.stripes):
            part = (stripe + 1) / (self.stripes + 1)
            across, up = (2 * part - 1) * half, 56 + 38 * part
            start, end = (
                ((across, 58), (across, 92)) if self.upright_stripes else ((-half, up), (half, up))
            )
            line(start, end, self.pattern, 2)
        for side in (-1, 1):
            line((side * half, 92), (side * (half + 2) - side * 20 * swing, 58), self.shirt, 4)
        if self.bag:
            line((half + 4, 30 * self.bag + 12), (half + 4, 30 * self.bag + 22), (30, 25, 20), 11)
        line((0, 107), (0, 110), (205, 160, 130), 14)
        if self.hat:
            line((-9, 116), (9, 116), (25, 25, 25), 4)


def walk(person: int, camera: int, length: int) -> Array:
    """`(length, 128, 64, 3)` RGB: a crop that follows the figure, shaking as a tracker's does."""
    figure, random = Figure.random(person), random_stream(0, "walk", person, camera)
    blotches = random.uniform(105, 150, (5, 12, 1)) + random.uniform(-8, 8, (5, 12, 3))
    scenery = cv2.resize(blotches, (WIDTH + 2 * length, HEIGHT), interpolation=cv2.INTER_CUBIC)
    phase, light = random.uniform(0, 2 * math.pi), random.uniform(0.75, 1)
    images = np.empty((length, HEIGHT, WIDTH, 3), np.uint8)
    for step, image in enumerate(images):
        image[:] = scenery[:, 2 * step : 2 * step + WIDTH]
        across, lift = random.normal(0, 1, 2)
        figure.draw(image, WIDTH / 2 + across, lift, phase + 0.45 * step)
    return (images * light).astype(np.uint8)


def draw_dataset(folder: Path, people: int = 24, cameras: int = 3, length: int = 13) -> None:
    """Write `PERSON/camN/NNNN.png`, the layout that `convert folder` reads."""
    for person in range(1, people + 1):
        for camera in range(1, cameras + 1):
            place = folder / f"{person:02d}" / f"cam{camera}"
            place.mkdir(parents=True)
            for step, image in enumerate(walk(person, camera, length), 1):
                PIL.Image.fromarray(image).save(place / f"{step:04d}.png", compress_level=1)
