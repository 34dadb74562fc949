import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def number(value):
    """A number of the reference tables, or nested lists of them."""
    if isinstance(value, list):
        return [number(own) for own in value]
    return float(value) if isinstance(value, str) else value


@pytest.fixture(scope="session")
def table():
    def lines(name):
        with open(ROOT / "tests" / "tables" / f"{name}.jsonl") as file:
            return [json.loads(line) for line in file]

    return lines
