"""How features are marked on the image: their numbers, and a ring round the selected one."""

from typing import NamedTuple

import numpy as np

from cmpi_widget.core.record import Record
from cmpi_widget.core.surface import Surface
from cmpi_widget.figures.style import featured
from cmpi_widget.figures.tint import palette

# In widths and heights of the image.
_SMALLEST_RING = np.array([0.036, 0.04])
_DIGIT, _LINE = 0.03, 0.07


class SpotMarks(NamedTuple):
    ring: np.ndarray  # its (m, 2) points, or none
    outlines: list[np.ndarray]  # a ring for each text, since noise can outshine a real feature
    places: np.ndarray  # (k, 2): the middle of each text
    texts: list[str]  # the numbers of features whose own would collide share a text
    inks: list[str]  # black or white, whichever shows on the image there

    @classmethod
    def of(cls, record: Record, image: Surface, selected: int | None, colour_map: str) -> SpotMarks:
        origin, size = np.array(image.extent[::2]), np.diff(np.reshape(image.extent, (2, 2)))[:, 0]
        spots = (record.spots()[0] - origin) / size
        radii = np.maximum(_SMALLEST_RING, 2 * image.sigma / size)
        turn = np.linspace(0, 2 * np.pi, 49)
        circle = radii * np.column_stack([np.cos(turn), np.sin(turn)])
        ring = np.empty((0, 2)) if selected is None else spots[selected] + circle

        def text(group: list[int]) -> str:
            return ", ".join(map(str, sorted(group)))

        def place(group: list[int]) -> np.ndarray:
            half = np.array([_DIGIT * len(text(group)), _LINE]) / 2
            return np.clip(spots[min(group)] + 0.8 * radii + half, half, 1 - half)

        def collide(a: list[int], b: list[int]) -> bool:
            room = _DIGIT * (len(text(a) + text(b)) / 2 + 1), _LINE
            return bool((np.abs(place(a) - place(b)) < room).all())

        groups: list[list[int]] = []
        for feature in sorted({*featured(record, None), *featured(record, selected)}):
            group = [feature]
            while other := next((known for known in groups if collide(known, group)), None):
                groups.remove(other)
                group += other
            groups.append(group)
        places = np.reshape([place(group) for group in groups], (-1, 2))
        inks = [_ink(image, at, colour_map) for at in places]
        outlines = [origin + size * (spots[min(group)] + circle) for group in groups]
        texts = list(map(text, groups))
        return cls(origin + size * ring, outlines, origin + size * places, texts, inks)


def _ink(image: Surface, at: np.ndarray, colour_map: str) -> str:
    column, row = (at * image.resolution).astype(int)
    level = int(255 * image.values[row, column] / (image.values.max() or 1))
    brightness = palette(colour_map, 256)[level] @ (0.3, 0.59, 0.11)
    return "black" if brightness > 128 else "white"
