"""The constants of the elementary functions and log-gamma."""

from collections.abc import Iterator

import mpmath as mp

from .fit import Function, Real, fit
from .rust import array, fitted


def atanh_remainder(z: Real) -> Real:
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def stirling(w: Real) -> Real:
    x = 1 / w
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def pieces(value: Real, bits: int, count: int) -> list[Real]:
    """Floats of `bits` bits whose sum is `value`."""
    parts: list[Real] = []
    for _ in range(count):
        rest = value - sum(parts)
        with mp.workprec(bits):
            parts.append(+rest)
    return parts


def constants() -> Iterator[str]:
    root, half_ln2, octant = mp.sqrt(2), mp.log(2) / 2 + 1e-4, (mp.pi / 4 + 1e-3) ** 2
    # name, meaning, function, interval, then the degrees for f32 and for f64
    both: list[tuple[str, str, Function, Real, Real, tuple[int, int], tuple[int, int]]] = [
        ("EXP", "(exp(r) - 1 - r)/r^2, |r| <= ln(2)/2.", lambda r: (mp.expm1(r) - r) / r**2,
         -half_ln2, half_ln2, (5, 0), (10, 0)),
        ("SIN", "(sin(r)/r - 1)/r^2 in r^2, |r| <= pi/4.", lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z,
         0, octant, (2, 0), (5, 0)),
        ("COS", "(cos(r) - 1 + r^2/2)/r^4 in r^2, |r| <= pi/4.",
         lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2, 0, octant, (2, 0), (5, 0)),
        ("ATAN", "(atan(r)/r - 1)/r^2 in r^2, |r| <= 1/2.",
         lambda z: (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z, 0, 0.25, (5, 0), (12, 0)),
        ("STIRLING", "x times the remainder of Stirling's formula, in 1/x, x >= 1.", stirling,
         0, 1, (7, 0), (8, 8)),
        ("LN_GAMMA", "ln(gamma(2 + z))/z, -1/2 <= z <= 6.", lambda z: mp.loggamma(2 + z) / z,
         -0.5, 6, (4, 4), (9, 8)),
    ]  # fmt: skip
    for name, doc, function, low, high, single, double in both:
        yield fitted(f"{name}_32", doc, fit(function, low, high, *single))
        yield fitted(f"{name}_64", doc, fit(function, low, high, *double))
    yield fitted(
        "ATANH_64",
        "(2 atanh(s)/s - 2)/s^2 in s^2, |s| <= 0.172.",
        fit(atanh_remainder, 0, (3 - 2 * root) ** 2, 6),
    )
    yield fitted(
        "LN_32",
        "(ln(1 + f) - f)/f^2, 1/sqrt(2) <= 1 + f <= sqrt(2).",
        fit(lambda f: (mp.log1p(f) - f) / f**2, 1 / root - 1, root - 1, 8),
    )
    for suffix, bits in (("32", 24), ("64", 53)):
        yield array(f"LN_2_{suffix}", "ln(2) as a sum.", pieces(mp.log(2), bits, 2))
        yield array(f"HALF_PI_{suffix}", "pi/2 as a sum.", pieces(mp.pi / 2, bits, 3))
    with mp.workprec(1400):
        digits = int(mp.floor(mp.ldexp(2 / mp.pi, 64 * 19)))
    words = ", ".join(f"{digits >> (64 * i) & (2**64 - 1):#018x}" for i in range(20, -1, -1))
    yield (
        "/// The bits of 2/pi after the binary point, behind two words of zeros.\n"
        f"pub(crate) const TWO_OVER_PI: [u64; 21] = [{words}];\n"
    )
