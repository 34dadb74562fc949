"""Every class of the registry, against the tables of mpmath and the bits of the Rust crate."""

import doctest
import inspect
import json
import os
import pickle
import re
import runpy
import subprocess

import numpy as np
import pytest
import variate
from conftest import ROOT, number
from variate import _classes, _registry

SCALARS = [name for name, _, rank, *_ in variate._native.registry()["families"] if rank == 0]


@pytest.mark.parametrize("name", SCALARS)
def test_a_scalar_family_matches_mpmath(name, table):
    line = table(name)[0]
    d = _classes.class_of(name)(**{key: number(own) for key, own in line["params"].items()})
    assert d.name == name and pickle.loads(pickle.dumps(d)) == d
    rows = [row for row in line["points"] if not any(isinstance(own, list) for own in row)]
    x, log_prob, _, cdf = np.array([number(row[:4]) for row in rows[len(rows) // 2 :][:2]], float).T
    np.testing.assert_allclose(d.log_prob(x), log_prob, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(d.cdf(x), cdf, rtol=1e-9, atol=1e-300)


def test_classes_have_the_names_of_the_rust_types():
    source = "".join(path.read_text() for path in (ROOT / "src" / "families").rglob("*.rs"))
    types = {name: own for own, name in re.findall(r'pub (?:[a-z]+ )+(\w+) "(\w+)" \{', source)}
    assert {entry.name: entry.title for entry in _registry.FAMILIES} == types
    assert len(variate.families.__all__) == 128 + 8


def test_signatures_docstrings_and_stubs():
    assert str(inspect.signature(variate.Normal)) == "(loc, scale=None, *, log_scale=None)"
    assert str(inspect.signature(variate.Normal(0, 1).cdf)) == "(x, *, out=None)"
    assert "rate: positive and finite" in variate.Gamma.__doc__
    for path, text in runpy.run_path(str(ROOT / "python" / "write_stubs.py"))["stubs"]().items():
        assert path.read_text() == text, "run python/write_stubs.py"


def test_results_have_rusts_bits(table):
    """`VARIATE_EVALUATE` names the example `evaluate`, which `cargo test` builds."""
    specs = [line["spec"] for name in ["vectors", "wrappers"] for line in table(f"models/{name}")]
    specs = list({spec["family"]: spec for spec in reversed(specs)}.values())
    specs += [
        {"family": "gamma", "params": {"concentration": [2, 0.3], "rate": 1}, "dtype": own}
        for own in ["f16", "f32"]
    ]
    requests, results = [], []
    for spec in specs:
        d = variate.from_json(json.dumps(spec))
        assert type(d).__name__ == d.name.title().replace("_", "")
        assert pickle.loads(pickle.dumps(d)) == d
        if d.name != "unnormalized_multinomial":
            x = d.sample(variate.Stream(10), 3)
            requests += [
                spec | {"op": "sample", "seed": 10, "shape": [3]},
                spec | {"op": "log_prob", "x": x.tolist()},
            ]
            results += [x, d.log_prob(x)]
    program = os.environ.get("VARIATE_EVALUATE", ROOT / "target/debug/examples/evaluate")
    text = "\n".join(map(json.dumps, requests))
    answers = subprocess.run([program], input=text, capture_output=True, text=True, check=True)
    assert len(results) > 70
    for result, answer in zip(results, answers.stdout.splitlines(), strict=True):
        np.testing.assert_array_equal(result, number(json.loads(answer)["value"]))


def test_wrappers_and_transforms():
    t = variate.transforms
    base = variate.Normal(np.float32([0, 1]), 2)
    shifted = variate.Transformed(base, [t.Exp(), t.Affine(1, scale=2)])
    assert shifted.param_dtype == np.float32 and shifted.params["base.scale"] == 2
    np.testing.assert_allclose(shifted.median(), 1 + 2 * np.exp([0, 1]), rtol=1e-6)
    assert variate.Mixture(base, probs=[1, 3]).mean() == 0.75
    assert variate.Mixture([base[0], base[1]], logits=[0, 0]).mean() == 0.5
    assert variate.Independent(base, 1).event_shape == (2,)
    assert variate.Truncated(variate.Poisson(3), low=1).prob(0) == 0
    assert variate.Censored(base[0], high=0).prob(0) == 0.5
    assert variate.Hurdle(variate.Poisson(3), 0.25).prob(0) == pytest.approx(0.25)
    joined = variate.Joined(
        [variate.Normal(0, 1), variate.Exponential(2)], variate.ClaytonCopula(2, 1)
    )
    assert joined.sample(variate.Stream(1), 4).shape == (4, 2)
    affine = pickle.loads(pickle.dumps(t.Affine([1, 2], 3)))
    assert affine == t.Affine([1, 2], 3) != t.Affine([1, 2], 4)
    assert affine.inverse(affine.forward(5)).tolist() == [5, 5]
    assert affine.log_jacobian(0) == pytest.approx([np.log(3)] * 2)


def test_a_batch_is_indexed_like_an_array():
    rates = np.arange(1.0, 13).reshape(4, 3)
    d = variate.Poisson(rates)
    for index in [
        2,
        -1,
        slice(1, 9),
        slice(None, None, -2),
        slice(3, 1),
        (1, slice(2, 0, -1)),
        (0, 0),
    ]:
        np.testing.assert_array_equal(d[index].mean(), rates[index])
    assert len(list(d)) == 4


def test_the_examples_of_the_docs():
    for module in [variate, variate._fitting]:
        assert doctest.testmod(module).failed == 0
    page = (ROOT / "docs" / "python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})  # noqa: S102
