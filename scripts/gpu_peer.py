"""Prints PyTorch's card, and its best milliseconds for normal draws and for their log_prob."""

import importlib
import sys
import time
from collections.abc import Callable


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

    x = torch.empty(int(sys.argv[1]), device=device)
    loc, scale = torch.tensor([0.5, 2.0], device=device)
    normal = torch.distributions.Normal(loc, scale, validate_args=False)
    print(name)
    print(min(milliseconds(lambda: x.normal_(0.5, 2.0)) for _ in range(20)))
    print(min(milliseconds(lambda: normal.log_prob(x)) for _ in range(20)))


main()
