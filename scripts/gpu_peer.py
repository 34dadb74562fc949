"""Prints PyTorch's card, and its median milliseconds for each row of `benches/gpu.rs`."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any


def rows(torch: Any, device: str, length: int) -> dict[str, list[Callable[[], object]]]:
    """The ways to do each row, of which the fastest counts."""
    laws = torch.distributions
    laws.Distribution.set_default_validate_args(False)
    x, few = torch.empty(length, device=device), torch.empty(4096, device=device)
    each = torch.empty_like(x).uniform_(0.5, 20.0)
    half, one, two, five = torch.tensor([0.5, 1.0, 2.0, 5.0], device=device)
    normal, gammas, poissons = laws.Normal(half, two), laws.Gamma(each, one), laws.Poisson(each)
    normals, positive, counts = laws.Normal(each, each), gammas.sample(), poissons.sample()

    def both(work: Callable[[], object]) -> list[Callable[[], object]]:
        return [work, torch.compile(work)]

    def gradient(score: Callable[..., Any]) -> Callable[[], object]:
        inputs = [own.detach().requires_grad_() for own in (x, half, two)]
        return lambda: torch.autograd.grad(score(*inputs), inputs)

    def total(x: Any, loc: Any, scale: Any) -> Any:
        return laws.Normal(loc, scale).log_prob(x).sum()

    return {
        "uniform draws": [x.uniform_],
        "exponential draws": [x.exponential_],
        "gamma draws": [lambda: laws.Gamma(two + half, one).sample([length])],
        "gamma draws, per element": [lambda: torch._standard_gamma(each)],
        "beta draws": [lambda: laws.Beta(two, five).sample([length])],
        "Student t draws": [lambda: laws.StudentT(five).sample([length])],
        "Poisson draws": [lambda: laws.Poisson(two * two).sample([length])],
        "Poisson draws, per element": [poissons.sample],
        "normal draws": [lambda: x.normal_(0.5, 2.0)],
        "normal draws, into a new tensor": [
            lambda: torch.normal(0.5, 2.0, [length], device=device)
        ],
        "normal log_prob": both(lambda: normal.log_prob(x)),
        "its sum": both(lambda: normal.log_prob(x).sum()),
        "its gradient": [gradient(total), gradient(torch.compile(total))],
        "normal log_prob, per element": both(lambda: normals.log_prob(x)),
        "gamma log_prob, per element": both(lambda: gammas.log_prob(positive)),
        "Poisson log_prob, per element": both(lambda: poissons.log_prob(counts)),
        "100 calls of 4,096 draws": [lambda: [few.normal_(0.5, 2.0) for _ in range(100)]],
    }


def main() -> None:
    torch = importlib.import_module("torch")
    if torch.cuda.is_available():
        device, name, wait = "cuda", torch.cuda.get_device_name(), torch.cuda.synchronize
    elif torch.backends.mps.is_available():
        device, name, wait = "mps", "Metal", torch.mps.synchronize
    else:
        sys.exit("PyTorch has no GPU")

    def milliseconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        wait()
        return (time.perf_counter() - start) * 1e3

    print(name)
    for row, ways in rows(torch, device, int(sys.argv[1])).items():
        best = min(statistics.median([milliseconds(way) for _ in range(21)][1:]) for way in ways)
        print(f"{row}\t{best}")


if __name__ == "__main__":
    main()
