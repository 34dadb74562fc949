"""Packs Joe and Kuo's direction numbers, from SciPy's copy, into `src/analysis/sobol.bin`.

Each dimension has 22 bytes, read from the highest bit down: its primitive polynomial in 19 bits,
then each of its first direction numbers. The one at place j, from 0, is odd and below 2^(j + 1),
so it takes j bits without its last.
"""

import importlib
from pathlib import Path


def record(polynomial: int, numbers: list[int]) -> bytes:
    bits = f"{polynomial:019b}"
    for j in range(1, polynomial.bit_length() - 1):
        bits += f"{numbers[j] >> 1:0{j}b}"
    return int(bits.ljust(8 * 22, "0"), 2).to_bytes(22)


def main() -> None:
    numpy, stats = map(importlib.import_module, ["numpy", "scipy.stats"])
    table = numpy.load(Path(str(stats.__file__)).with_name("_sobol_direction_numbers.npz"))
    records = map(record, table["poly"].tolist(), table["vinit"].tolist())
    (Path(__file__).parents[1] / "src/analysis/sobol.bin").write_bytes(b"".join(records))


if __name__ == "__main__":
    main()
