"""Seeded arrays of the kinds that people store. Each function gives at least `n` elements."""
import zlib
from typing import Any, Callable, Iterator

import numpy as np

Array = Any
Random = np.random.Generator
KIND_BYTES = 1 << 20


def terrain(r: Random, n: int, width: int = 720, blur: int = 12) -> Array:
    """Rows of a smooth surface, with a mean of 0 and a deviation of 1."""
    a = r.normal(size=(n // width + 1 + 3 * blur, width + 3 * blur))
    for axis in (0, 1) * 3:
        total = np.cumsum(a, axis).swapaxes(0, axis)
        a = (total[blur:] - total[:-blur]).swapaxes(0, axis)
    return ((a - a.mean()) / a.std()).ravel()[:n]


def ranked(r: Random, choices: int, n: int) -> Array:
    """Numbers below `choices`, of which the low ones are far commoner."""
    return (choices ** r.random(n)).astype(int) - 1


def names(r: Random, count: int) -> Array:
    syllables = [a + b for a in "bdfgklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "er")]
    return np.array(["".join(r.choice(syllables, r.integers(1, 5))) for _ in range(count)], "S")


def text(n: int, line: Callable[[int], str]) -> Array:
    out = bytearray()
    count = 0
    while len(out) < n:
        out += line(count).encode()
        count += 1
    return np.frombuffer(out, "u1")


def table(*columns: Array) -> Array:
    return np.asarray(np.rec.fromarrays(list(columns)))


def spells(r: Random, values: Array, mean_length: int, n: int) -> Array:
    return np.repeat(values, r.geometric(1 / mean_length, len(values)))[:n]


def reads(r: Random, n: int) -> Array:
    """Overlapping stretches of one genome, with errors."""
    genome = r.integers(0, 4, n)
    bases = genome[np.cumsum(r.integers(0, 12, n // 100 + 1))[:, None] + np.arange(100)].ravel()
    return np.frombuffer(b"ACGTN", "u1")[np.where(r.random(bases.size) < .01, 4, bases)]


def prose(r: Random, n: int) -> Array:
    phrases = [b" ".join(each) for each in names(r, 3000)[ranked(r, 3000, 30000)].reshape(-1, 3)]
    return np.frombuffer(b", ".join(phrases[i] for i in ranked(r, 10000, n // 8)), "u1")


def pulses(r: Random, n: int) -> Array:
    return np.convolve(r.exponential(400, n) * (r.random(n) < .002), np.exp(-np.arange(90) / 15))[:n]


def ramp(n: int) -> Array:
    return np.arange(n)


# The bytes of an element, and the function that makes them.
KINDS: dict[str, tuple[int, Callable[[Random, int], Array]]] = {
    "JSON lines": (1, lambda r, n: text(
        n, lambda i: f'{{"id": {i}, "score": {r.random():.3f}, "tags": ["t{r.integers(40)}"]}}\n')),
    "XML points": (1, lambda r, n: text(
        n, lambda i: f'<pt lat="{47 + i * 1e-5 + r.normal(0, 2e-5):.6f}"><ele>{400 + i // 90}</ele></pt>\n')),
    "prose": (1, prose),
    "columns of digits": (1, lambda r, n: text(n, lambda i: f"{r.normal():14.6e}" + "\n" * (i % 5 == 4))),
    "sequencer reads": (1, reads),
    "proteins": (1, lambda r, n: (65 + ranked(r, 21, n)).astype("u1")),
    "cell barcodes": (18, lambda r, n: np.array(["".join(each) + "-1" for each in
                                                 r.choice(list("ACGT"), (n, 16))], "S18")),
    "file paths": (48, lambda r, n: np.array([b"/data/%s/run%04d/frame_%06d.tif" % (each, i // 300, i) for
                                              i, each in enumerate(names(r, 9)[ranked(r, 9, n)])], "S48")),
    "hexadecimal keys": (32, lambda r, n: np.array([r.bytes(16).hex() for _ in range(n)], "S32")),
    "place names": (12, lambda r, n: names(r, 800).astype("S12")[ranked(r, 800, n)]),
    "wide characters": (4, lambda r, n: prose(r, n).astype("u4")),
    "days as text": (10, lambda r, n: (np.datetime64("1990-01-01") + ramp(n) // 7).astype("S10")),
    "category codes": (1, lambda r, n: ranked(r, 12, n).astype("i1")),
    "rare flags": (1, lambda r, n: r.random(n) < .03),
    "status words": (2, lambda r, n: spells(r, 1 << r.integers(0, 12, n), 9, n).astype("u2")),
    "packed bits": (1, lambda r, n: np.packbits(terrain(r, 8 * n, 2048, 9) > .5)),
    "one-hot rows": (4, lambda r, n: np.eye(20, dtype="f4")[ranked(r, 21, n // 20 + 1)].ravel()),
    "ratings": (8, lambda r, n: r.binomial(9, .7, n) / 2 + .5),
    "small integers": (8, lambda r, n: r.integers(0, 100, n)),
    "log counts": (4, lambda r, n: np.log1p(r.geometric(.5, n) * spells(r, r.uniform(1, 4, n), 900, n))
                   .astype("f4")),
    "row pointers": (4, lambda r, n: np.cumsum(r.poisson(1500, n)).astype("i4")),
    "event numbers": (8, lambda r, n: spells(r, 10 ** 9 + ramp(n), 4, n)),
    "a permutation": (4, lambda r, n: r.permutation(n).astype("i4")),
    "triangles": (4, lambda r, n: (ramp(n) // 6 + r.choice([0, 1, 2, 300, 301], n)).astype("i4")),
    "seconds": (8, lambda r, n: 1.6e9 + ramp(n) * .25),
    "even steps": (8, lambda r, n: ramp(n) * 3600),
    "a float ramp": (4, lambda r, n: np.linspace(0, 100, n, dtype="f4")),
    "latitudes of a grid": (8, lambda r, n: ramp(n) // 360 * .1 - 60),
    "sound": (2, lambda r, n: (3000 * np.sin(ramp(n) / 9) * np.sin(ramp(n) / 4000) + r.normal(0, 20, n))
              .astype("i2")),
    "detector pulses": (2, lambda r, n: (2000 + pulses(r, n) + r.normal(0, 1.2, n)).astype("u2")),
    "a seismogram": (4, lambda r, n: (terrain(r, n, 4000, 3) * 900).astype("i4")),
    "scaled volts": (8, lambda r, n: (terrain(r, n, 2000) * 40 + r.normal(0, 2, n)).round() * 10 / 4096),
    "a dark frame": (2, lambda r, n: r.poisson(.08, n).astype("u2")),
    "a 12-bit image": (2, lambda r, n: (2000 + 300 * terrain(r, n) + r.normal(0, 5, n)).astype("u2") << 4),
    "a drawing": (1, lambda r, n: r.integers(0, 256, (16, 4), "u1")[(terrain(r, n, 600, 30) * 2).astype(int)]
                  .ravel()),
    "a tripled image": (1, lambda r, n: (128 + 25 * terrain(r, n, 300, 2)).astype("u1")[:n // 300 * 300]
                        .reshape(-1, 300).repeat(3, 0).repeat(3, 1).ravel()),
    "pixels as floats": (4, lambda r, n: (np.clip(terrain(r, n, 224, 4) * 50 + 120, 0, 255).round() / 255)
                         .astype("f4")),
    "segments": (4, lambda r, n: np.maximum(terrain(r, n, 500, 20) * 4, 0).astype("u4") * 1013),
    "soil classes": (8, lambda r, n: (terrain(r, n, 360, 6) * 1.5).round()),
    "heights in metres": (2, lambda r, n: (500 + 60 * terrain(r, n, 1201, 25)).astype("i2")),
    "cloud fraction": (4, lambda r, n: np.clip(terrain(r, n, blur=5), 0, 1).astype("f4")),
    "radar echoes": (1, lambda r, n: np.maximum(terrain(r, n) * 20 - 12 + r.normal(0, 2, n), 0).astype("u1")),
    "activations": (4, lambda r, n: np.maximum(r.normal(size=n), 0).astype("f4")),
    "widened floats": (8, lambda r, n: r.normal(size=n).astype("f4").astype("f8")),
    "a banded matrix": (8, lambda r, n: np.where(abs(ramp(n) % 400 - ramp(n) // 400) < 9, r.random(n), 0)),
    "padded sequences": (4, lambda r, n: (ranked(r, 30000, n) * (ramp(n) % 128 < r.integers(9, 128, n)
                                                                 [ramp(n) // 128])).astype("i4")),
    "station records": (21, lambda r, n: table(ramp(n) // 50 * 600, (ramp(n) % 50).astype("i4"),
                                               r.normal(12, 4, n).round(1), r.random(n) < .1)),
    "detector hits": (16, lambda r, n: table(np.cumsum(r.geometric(.001, n)), ranked(r, 900, n).astype("u2"),
                                             r.poisson(30, n).astype("u2"), r.random(n, "f4"))),
}


def arrays() -> Iterator[tuple[str, Array]]:
    for name, (element_bytes, make) in KINDS.items():
        count = KIND_BYTES // element_bytes
        array = np.ascontiguousarray(make(np.random.default_rng(zlib.crc32(name.encode())), count)[:count])
        assert array.itemsize == element_bytes and len(array) == count, name
        yield name, array
