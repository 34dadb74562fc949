"""Runs the five analyses on the public data sets, and checks what they print.

Usage: check_analyses.py <folder of built examples> <folder of CSV files>

The references are maxima that SciPy found and Newton's method polished, and for the eight schools
posterior means by quadrature. docs/modelling.md names the data sets.
"""

import re
import subprocess
import sys
from pathlib import Path

# A true value, and the largest error allowed.
Expected = tuple[float, float]


def estimates(*values: float) -> list[Expected]:
    return [(value, 1e-6 * abs(value)) for value in values]


def likelihood(value: float) -> list[Expected]:
    return [(value, 1e-8)]


def error(value: float) -> list[Expected]:
    """A standard error, which the references give to about four digits."""
    return [(value, 1e-3 * value)]


def posterior(mean: float) -> list[Expected]:
    """Allows some five Monte Carlo errors of 40,000 draws."""
    return [(mean, 0.15)]


GRADIENT = [-0.1902263, -0.3466656, -0.5569049, -0.3957425, -0.6127295, -0.5305333, -0.0748374]
GRADIENT += [-0.4191155, 0.2812489, 0.9803538]
THETA = [6.211884, 4.940178, 3.927004, 4.757098, 3.615477, 4.042613, 6.296724, 4.854253]

ANALYSES: dict[tuple[str, str], dict[str, list[Expected]]] = {
    ("eight_schools", "eight_schools.csv"): {
        "log density and gradient at z = 0.5, mu = 1, log tau = 1": [(-42.749656061173, 1e-11)]
        + [(slope, 1e-7) for slope in GRADIENT],
        "mu": posterior(4.396821) + posterior(3.317704),
        "tau": posterior(3.597705) + posterior(3.219958),
        **{f"theta {j}": posterior(mean) for j, mean in enumerate(THETA, 1)},
    },
    ("old_faithful", "old_faithful.csv"): {
        "shared sd, probs": estimates(0.36084944),
        "shared sd, components.loc": estimates(54.6136263, 80.0903036),
        "shared sd, components.scale": estimates(5.8690914),
        "shared sd, log-likelihood, AIC": likelihood(-1034.001760358),
        "free sds, probs": estimates(0.36088607),
        "free sds, components.loc": estimates(54.6148561, 80.0910694),
        "free sds, components.scale": estimates(5.8712194, 5.8677344),
        "free sds, log-likelihood, AIC": likelihood(-1034.001749832),
        "both columns, probs": estimates(0.35587286),
        "both columns, components.loc": estimates(2.0363885, 54.4785164, 4.2896620, 79.9681152),
        "both columns, components.covariance": estimates(0.06916767, 0.43516762, 0.43516762)
        + estimates(33.6972821, 0.16996844, 0.94060932, 0.94060932, 36.0462113),
        "both columns, log-likelihood, AIC": likelihood(-1130.263960185),
    },
    ("survival", "gehan.csv"): {
        "pooled k, scale": estimates(1.1408223, 17.903992),
        "pooled log-likelihood": likelihood(-116.405406980),
        "b0": estimates(3.5156869) + error(0.2518),
        "b1": estimates(-1.2673346) + error(0.3106),
        "log k": estimates(0.3117092) + error(0.1473),
        "log-likelihood": likelihood(-106.579491582),
    },
    ("sea_levels", "port_pirie.csv"): {
        "loc": estimates(3.8747499) + error(0.02793),
        "scale": estimates(0.19804396) + error(0.02025),
        "tail": estimates(-0.05010953) + error(0.09826),
        "log-likelihood, AIC": likelihood(4.339058474),
        "10-year level": estimates(4.296212) + error(0.0550),
        "100-year level": estimates(4.688404) + error(0.1588),
        "upper end": estimates(7.82697),
        "Gumbel loc, scale": estimates(3.8694435, 0.19488945),
        "Gumbel log-likelihood, AIC": likelihood(4.217681896),
    },
    ("absences", "quine.csv"): {
        "Poisson log-likelihood": likelihood(-1331.004919379),
        "plain mean, r": estimates(16.458904, 1.0667846) + error(0.1292),
        "plain log-likelihood": likelihood(-559.133481349),
        "r": estimates(1.5979907) + error(0.2129),
        "2 x log-likelihood": likelihood(-1063.02502242),
    },
}


def misses(output: str, expected: dict[str, list[Expected]]) -> list[str]:
    """Each line is a label, a colon and numbers, the first of which are checked."""
    lines = dict(line.partition(": ")[::2] for line in output.splitlines())
    found = []
    for label, truths in expected.items():
        numbers = [float(text) for text in re.findall(r"-?\d+\.\d+", lines.get(label, ""))]
        pairs = zip(numbers, truths, strict=False)
        if len(numbers) < len(truths) or any(abs(x - true) > slack for x, (true, slack) in pairs):
            found.append(f"{label}: {numbers}, not {[true for true, _ in truths]}")
    return found


def main(examples: Path, data: Path) -> int:
    failures = []
    for (name, file), expected in ANALYSES.items():
        command = [examples / name, data / file]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        print(f"{name}\n{output}")
        failures += [f"{name}, {miss}" for miss in misses(output, expected)]
    print("\n".join(failures) or "Every figure agrees with its reference.")
    return 1 if failures else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
