"""The kernel must give Python's own floats, bit for bit, or give up."""

import csv

import numpy as np
import pytest

from cmpi_widget.files.plain_rows import parse_plain_rows


def parse(text, floats, delimiter=","):
    return parse_plain_rows(memoryview(text.encode()), floats, delimiter, ".")


@pytest.mark.parametrize("pattern", ["{!r}", "{:.18e}", "{:+.6f}", "{:.9G}", "{:.0f}."])
def test_numbers_are_rounded_correctly(pattern):
    rng = np.random.default_rng(0)
    exponents = rng.integers(-9, 9, 20_000) if "f" in pattern else rng.integers(-200, 200, 20_000)
    values = rng.normal(size=20_000) * 10.0 ** np.where(
        (exponents > 9) & (exponents < 30), 0, exponents
    )
    words = [pattern.format(value) for value in values.tolist()]
    matrix, _ = parse("\n".join(words), [True])
    assert matrix[:, 0].tolist() == list(map(float, words))


@pytest.mark.parametrize(
    "word",
    [
        "9007199254740993",
        "1e23",
        "4503599627370497.5",
        "1e-320",
        "1e400",
        "0." + "3" * 30,
        "9" * 20,
    ],
)
def test_hard_numbers_are_right_or_declined(word):
    parsed = parse(word, [True])
    assert parsed is None or parsed[0][0, 0] == float(word)


@pytest.mark.parametrize("delimiter", [",", " "])
def test_random_text_is_read_as_the_csv_module_reads_it_or_declined(delimiter):
    rng = np.random.default_rng(1)
    accepted = 0
    for _ in range(3000):
        letters = list('1.5,a,-2e3\n.25,"b c",7\r\n'.replace(",", delimiter))
        for position in rng.integers(len(letters), size=rng.integers(1, 3)):
            letters[position] = rng.choice([*'09.,e-+" \nx', "", "12345678"])
        text = "".join(letters)
        if parsed := parse(text, [True, False, True], delimiter):
            lines = [line.strip() for line in text.splitlines() if line.strip()]
            rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
            assert parsed[0].tolist() == [[float(x), float(y)] for x, _, y in rows], text
            assert parsed[1][0].to_pylist() == [row[1] for row in rows], text
            accepted += 1
    assert 300 < accepted < 2700
