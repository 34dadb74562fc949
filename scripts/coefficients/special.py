"""The constants of the special functions."""

from collections.abc import Iterator

import mpmath as mp

from .elementary import pieces
from .fit import Real, fit
from .rust import array, fitted

ERFCX_SHIFT = 3
BESSEL_SWITCH = 8


def scaled_erfc(u: Real) -> Real:
    x = 2 * ERFCX_SHIFT / (u + 1) - ERFCX_SHIFT
    return mp.erfc(x) * mp.exp(x * x) * (x + ERFCX_SHIFT)


def deviate(r: Real) -> Real:
    z = mp.findroot(lambda z: mp.log(mp.ncdf(-z)) + r * r, mp.sqrt(2) * (r - 0.83))
    return z / (r * r - mp.log(2))


def scaled_bessel(order: int, u: Real) -> Real:
    x = 2 * BESSEL_SWITCH / (u + 1)
    gap = mp.besseli(0, x) if order == 0 else x * (mp.besseli(0, x) - mp.besseli(1, x))
    return gap * mp.exp(-x) * mp.sqrt(x)


def bessel_k_rest(order: int, t: Real) -> Real:
    x = 2 * mp.sqrt(t)
    log = (mp.log(x / 2) + mp.euler) * mp.besseli(order, x)
    return (mp.besselk(0, x) + log if order == 0 else 1 + x * (log - mp.besselk(1, x))) / t


def digamma_rest(w: Real) -> Real:
    return (-mp.log(w) - w / 2 - mp.digamma(1 / w)) / (w * w)


def gauss_legendre(count: int) -> Iterator[str]:
    nodes, weights = mp.gauss_quadrature(count, "legendre")
    doc = f"of the {count}-point Gauss-Legendre rule on [0, 1]."
    yield array(f"NODES_{count}", f"The nodes {doc}", [(x + 1) / 2 for x in nodes])
    yield array(f"WEIGHTS_{count}", f"The weights {doc}", [w / 2 for w in weights])


def even_gauss_legendre(count: int) -> str:
    rule = [(x, w) for x, w in zip(*mp.gauss_quadrature(count, "legendre"), strict=True) if x > 0]
    doc = f"The squares of the positive nodes of the {count}-point Gauss-Legendre rule"
    squares = array(f"SQUARED_NODES_{count}", f"{doc}.", [x * x for x, _ in rule])
    return squares + "\n" + array(f"WEIGHTS_{count}", "Their weights.", [w for _, w in rule])


def constants() -> Iterator[str]:
    doc = "erfcx(x) (x + 3) in 6/(x + 3) - 1, x >= 0."
    yield fitted("ERFCX_32", doc, fit(scaled_erfc, -1, 1, 10))
    yield fitted("ERFCX_64", doc, fit(scaled_erfc, -1, 1, 22))
    doc = "x^2 (ln(x) - 1/(2x) - digamma(x)) in 1/x, x >= 1."
    yield fitted("DIGAMMA_REST_32", doc, fit(digamma_rest, 0, 1, 8))
    yield fitted("DIGAMMA_REST_64", doc, fit(digamma_rest, 0, 1, 8, 8))
    yield fitted(
        "ERF",
        "erf(x)/x in x^2, |x| <= 1.",
        fit(lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), 0, 1, 11),
    )
    for suffix, reach, degrees in (("32", 4.5, (3, 4)), ("64", 27.5, (11, 12))):
        yield fitted(
            f"DEVIATE_{suffix}",
            f"-z/ln(2q) in sqrt(-ln(q)) <= {reach}, where a standard normal exceeds z with chance q.",
            fit(deviate, mp.sqrt(mp.log(2)), reach, *degrees),
        )
    for suffix, near, far in (("32", 9, 4), ("64", 16, 24)):
        yield fitted(
            f"I0_NEAR_{suffix}",
            "(I0(x) - 1)/t in t = x^2/4, x <= 8.",
            fit(lambda t: (mp.besseli(0, 2 * mp.sqrt(t)) - 1) / t, 0, 16, near),
        )
        yield fitted(
            f"I0_FAR_{suffix}",
            "I0(x) exp(-x) sqrt(x) in 16/x - 1, x >= 8.",
            fit(lambda u: scaled_bessel(0, u), -1, 1, far),
        )
    yield fitted(
        "I1_NEAR",
        "I1(x)/x in x^2/4, x <= 8.",
        fit(lambda t: mp.besseli(1, 2 * mp.sqrt(t)) / (2 * mp.sqrt(t)), 0, 16, 16),
    )
    yield fitted(
        "I_GAP_FAR",
        "(I0(x) - I1(x)) exp(-x) x^(3/2) in 16/x - 1, x >= 8.",
        fit(lambda u: scaled_bessel(1, u), -1, 1, 26),
    )
    yield fitted(
        "K0_NEAR",
        "(K0(x) + (ln(x/2) + euler) I0(x))/t in t = x^2/4, x <= 1.",
        fit(lambda t: bessel_k_rest(0, t), 0, 0.25, 6),
    )
    yield fitted(
        "K1_NEAR",
        "(1 + x (ln(x/2) + euler) I1(x) - x K1(x))/t in t = x^2/4, x <= 1.",
        fit(lambda t: bessel_k_rest(1, t), 0, 0.25, 6),
    )
    yield fitted(
        "K1_FAR",
        "K1(x) exp(x) sqrt(x) in 1/x, x >= 1.",
        fit(lambda w: mp.besselk(1, 1 / w) * mp.exp(1 / w) / mp.sqrt(w), 0, 1, 8, 8),
    )
    yield fitted(
        "K_GAP_FAR",
        "x (1 - K0(x)/K1(x)) in 1/x, x >= 1.",
        fit(lambda w: (1 - mp.besselk(0, 1 / w) / mp.besselk(1, 1 / w)) / w, 0, 1, 8, 8),
    )
    root = mp.findroot(mp.digamma, 1.46)
    yield array("DIGAMMA_ROOT", "The positive zero of digamma, as a sum.", pieces(root, 53, 2))
    yield fitted(
        "DIGAMMA",
        "digamma(x)/(x - root) in x - 1, 1 <= x <= 2.",
        fit(lambda t: mp.digamma(1 + t) / (1 + t - root), 0, 1, 5, 6),
    )
    yield array("BERNOULLI", "B(2), B(4) and so on.", [mp.bernoulli(2 * k) for k in range(1, 10)])
    gregory = [mp.mpf(1)]
    for n in range(1, 13):
        gregory.append(-sum((-1) ** k * gregory[n - k] / (k + 1) for k in range(1, n + 1)))
    yield array("GREGORY", "x/ln(1 + x) - 1, from the term in x.", gregory[1:])
    yield from gauss_legendre(5)
    yield from gauss_legendre(12)
    yield even_gauss_legendre(24)
