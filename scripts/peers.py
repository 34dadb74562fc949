"""One Python peer of `cargo bench --bench fastest`, which starts it.

Usage: peers.py <peer> <file of inputs>

It says "ready" or "missing", and then answers each row's name with a time in nanoseconds an
element, or "none". A peer without f32 for some work does it in f64.
"""

import ctypes
import functools
import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

LEN = 65_536
TURN_NS = 10_000_000

# Each row's work. The columns are those of `Inputs` in benches/fastest/rows.rs.
Rows = dict[str, Callable[[], object]]


def numpy_rows(columns: Any) -> Rows:
    np = importlib.import_module("numpy")
    rng, dtype = np.random.Generator(np.random.SFC64(1)), columns.dtype
    a, b, x, *_ = columns
    out, constant = np.empty_like(a), dtype.type(0.5 * np.log(2 * np.pi))
    return {
        "uniform draws": lambda: rng.random(dtype=dtype, out=out),
        "Bernoulli(0.3) draws": lambda: rng.random(dtype=dtype, out=out) < 0.3,
        "normal draws": lambda: rng.standard_normal(dtype=dtype, out=out),
        "exponential draws": lambda: rng.standard_exponential(dtype=dtype, out=out),
        "gamma(2.5) draws": lambda: rng.standard_gamma(2.5, dtype=dtype, out=out),
        "gamma draws, per element": lambda: rng.standard_gamma(a, dtype=dtype, out=out) / b,
        "beta(2, 5) draws": lambda: rng.beta(2, 5, LEN),
        "Poisson(4) draws": lambda: rng.poisson(4, LEN),
        "Poisson(100) draws": lambda: rng.poisson(100, LEN),
        "Poisson draws, per element": lambda: rng.poisson(a),
        "binomial(100, 0.3) draws": lambda: rng.binomial(100, 0.3, LEN),
        "normal log_prob, per element": lambda: -0.5 * ((x - a) / b) ** 2 - np.log(b) - constant,
    }


def scipy_rows(columns: Any) -> Rows:
    """By `scipy.special`, which is faster than `scipy.stats`."""
    sp = importlib.import_module("scipy.special")
    a, b, _, x, k, level, z, fixed = columns
    out, shape = a.copy(), columns.dtype.type(2.5)
    return {
        "gamma log_prob, per element": lambda: (
            sp.xlogy(a, b) + sp.xlogy(a - 1, x) - b * x - sp.gammaln(a)
        ),
        "Poisson log_prob, per element": lambda: sp.xlogy(k, a) - a - sp.gammaln(k + 1),
        "normal cdf": lambda: sp.ndtr(z, out=out),
        "normal quantile": lambda: sp.ndtri(level, out=out),
        "gamma(2.5) cdf": lambda: sp.gammainc(shape, fixed, out=out),
        "gamma(2.5) quantile": lambda: sp.gammaincinv(shape, level, out=out),
    }


def mkl_random_rows(columns: Any) -> Rows:
    mkl = importlib.import_module("mkl_random")
    rng = getattr(mkl, "MKLRandomState", mkl.RandomState)(1, brng="SFMT19937")
    a, b, *_ = columns.astype("float64")
    scale = 1 / b
    return {
        "uniform draws": lambda: rng.random_sample(LEN),
        "normal draws": lambda: rng.standard_normal(LEN),
        "exponential draws": lambda: rng.standard_exponential(LEN),
        "gamma(2.5) draws": lambda: rng.standard_gamma(2.5, LEN),
        "gamma draws, per element": lambda: rng.gamma(a, scale),
        "beta(2, 5) draws": lambda: rng.beta(2, 5, LEN),
        "Poisson(4) draws": lambda: rng.poisson(4, LEN),
        "Poisson(100) draws": lambda: rng.poisson(100, LEN),
        "Poisson draws, per element": lambda: rng.poisson(a),
        "binomial(100, 0.3) draws": lambda: rng.binomial(100, 0.3, LEN),
    }


def mkl_rows(columns: Any) -> Rows:
    """MKL's own C functions, on SFMT19937. Where it has several methods, the fastest is timed."""
    paths = sorted(Path(sys.prefix, "lib").glob("libmkl_rt.so*"))
    if not paths:
        raise ImportError("MKL is not installed beside this interpreter")
    mkl, stream = ctypes.CDLL(str(paths[0])), ctypes.c_void_p()
    sfmt19937 = 13 << 20
    mkl.vslNewStream(ctypes.byref(stream), sfmt19937, 1)
    kind, real = ("s", ctypes.c_float) if columns.itemsize == 4 else ("d", ctypes.c_double)
    out, rates = columns[0].copy(), columns[0].astype("float64")

    def address(array: Any) -> Any:
        return array.ctypes.data_as(ctypes.c_void_p)

    def draws(name: str, methods: list[int], *params: object) -> Callable[[], object]:
        function, target = getattr(mkl, name), address(out)

        def call(method: int) -> None:
            if function(method, stream, LEN, target, *params):
                raise RuntimeError(f"{name} failed")

        return min((functools.partial(call, method) for method in methods), key=turn)

    def floats(name: str, methods: list[int], *params: float) -> Callable[[], object]:
        return draws(f"v{kind}Rng{name}", methods, *map(real, params))

    def of_each(name: str, x: Any) -> Callable[[], object]:
        return functools.partial(getattr(mkl, f"v{kind}{name}"), LEN, address(x), address(out))

    double = ctypes.c_double
    return {
        "uniform draws": floats("Uniform", [0], 0, 1),
        "Bernoulli(0.3) draws": draws("viRngBernoulli", [0], double(0.3)),
        "normal draws": floats("Gaussian", [1, 2], 0, 1),
        "exponential draws": floats("Exponential", [0], 0, 1),
        "gamma(2.5) draws": floats("Gamma", [0], 2.5, 0, 1),
        "beta(2, 5) draws": floats("Beta", [0], 2, 5, 0, 1),
        "Poisson(4) draws": draws("viRngPoisson", [0, 1], double(4)),
        "Poisson(100) draws": draws("viRngPoisson", [0], double(100)),
        "Poisson draws, per element": draws("viRngPoissonV", [0], address(rates)),
        "binomial(100, 0.3) draws": draws("viRngBinomial", [0], 100, double(0.3)),
        "normal cdf": of_each("CdfNorm", columns[6]),
        "normal quantile": of_each("CdfNormInv", columns[5]),
    }


def torch_rows(columns: Any) -> Rows:
    torch = importlib.import_module("torch")
    torch.set_num_threads(1)
    td = torch.distributions
    td.Distribution.set_default_validate_args(False)
    a, b, x_normal, x_gamma, k, level, z, fixed = torch.from_numpy(columns)
    out, one = a.clone(), a.new_ones(())
    normals, gammas, poissons = td.Normal(a, b), td.Gamma(a, b), td.Poisson(a)
    free = [a.clone().requires_grad_(), b.clone().requires_grad_()]

    def draws(distribution: Any) -> Callable[[], object]:
        return lambda: distribution.sample((LEN,))

    return {
        "uniform draws": out.uniform_,
        "Bernoulli(0.3) draws": lambda: out.bernoulli_(0.3),
        "normal draws": out.normal_,
        "exponential draws": out.exponential_,
        "gamma(2.5) draws": draws(td.Gamma(2.5 * one, one)),
        "gamma draws, per element": gammas.sample,
        "beta(2, 5) draws": draws(td.Beta(2 * one, 5 * one)),
        "Poisson(4) draws": draws(td.Poisson(4 * one)),
        "Poisson(100) draws": draws(td.Poisson(100 * one)),
        "Poisson draws, per element": poissons.sample,
        "binomial(100, 0.3) draws": draws(td.Binomial(100, 0.3 * one)),
        "normal log_prob, per element": lambda: normals.log_prob(x_normal),
        "gamma log_prob, per element": lambda: gammas.log_prob(x_gamma),
        "Poisson log_prob, per element": lambda: poissons.log_prob(k),
        "gamma log_prob with gradients": lambda: torch.autograd.grad(
            td.Gamma(*free).log_prob(x_gamma).sum(), free
        ),
        "normal cdf": lambda: torch.special.ndtr(z),
        "normal quantile": lambda: torch.special.ndtri(level, out=out),
        "gamma(2.5) cdf": lambda: torch.special.gammainc(2.5 * one, fixed, out=out),
    }


def jax_rows(columns: Any) -> Rows:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    random, stats = jax.random, importlib.import_module("jax.scipy.stats")
    a, b, x_normal, x_gamma, k, level, z, fixed = map(jax.numpy.asarray, columns)
    key, dtype = random.key(1), columns.dtype

    def jitted(function: Callable[..., object], *arguments: object) -> Callable[[], object]:
        compiled = jax.jit(function)
        return lambda: jax.block_until_ready(compiled(*arguments))

    def gamma(a: Any, b: Any, x: Any) -> Any:
        return stats.gamma.logpdf(x, a, scale=1 / b)

    with_gradients = jax.value_and_grad(lambda *row: gamma(*row).sum(), (0, 1))
    return {
        "normal draws": jitted(lambda key: random.normal(key, (LEN,), dtype), key),
        "exponential draws": jitted(lambda key: random.exponential(key, (LEN,), dtype), key),
        "gamma(2.5) draws": jitted(lambda key: random.gamma(key, 2.5, (LEN,), dtype), key),
        "Poisson(4) draws": jitted(lambda key: random.poisson(key, 4.0, (LEN,)), key),
        "normal log_prob, per element": jitted(stats.norm.logpdf, x_normal, a, b),
        "gamma log_prob, per element": jitted(gamma, a, b, x_gamma),
        "Poisson log_prob, per element": jitted(stats.poisson.logpmf, k, a),
        "gamma log_prob with gradients": jitted(with_gradients, a, b, x_gamma),
        "normal cdf": jitted(stats.norm.cdf, z),
        "normal quantile": jitted(stats.norm.ppf, level),
        "gamma(2.5) cdf": jitted(functools.partial(stats.gamma.cdf, a=2.5), fixed),
    }


PEERS = {
    "NumPy": numpy_rows,
    "SciPy": scipy_rows,
    "mkl_random": mkl_random_rows,
    "MKL": mkl_rows,
    "PyTorch": torch_rows,
    "JAX": jax_rows,
}


def turn(work: Callable[[], object]) -> float:
    first, times = time.perf_counter_ns(), []
    while (start := time.perf_counter_ns()) < first + TURN_NS:
        work()
        times.append(time.perf_counter_ns() - start)
    return min(times) / LEN


def main(peer: str, path: str) -> None:
    try:
        columns = importlib.import_module("numpy").fromfile(path).reshape(-1, LEN)
        rows = {f"f{bits}": PEERS[peer](columns.astype(f"float{bits}")) for bits in (32, 64)}
    except ImportError:
        print("missing")
        return
    print("ready", flush=True)
    for line in sys.stdin:
        name, _, dtype = line.strip().rpartition(", ")
        print(turn(rows[dtype][name]) if name in rows[dtype] else "none", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
