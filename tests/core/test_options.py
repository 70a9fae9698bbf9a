"""Every interface spells the options out, and is held to their one definition."""

import inspect

import pytest

import cmpi_widget as cw
from cmpi_widget.core.options import OPTIONS

# What each interface leaves out, and the defaults that it changes on purpose.
INTERFACES = {
    "cmpi": (set(), {}),
    "explore": (set(), {}),
    "scan": ({"samples", "checkpoint"}, {}),
    "prevalence": (set(), {}),
    "select_sample_size": ({"sample_size", "samples"}, {}),
    "CMPITransformer": (
        {"samples", "executor", "checkpoint"},
        {"sample_size": 100, "n_samples": 20, "resolution": 20},
    ),
    "difference": (
        {"samples", "sampling", "rare", "weights", "affinity", "sigma", "resolution", "checkpoint"},
        {},
    ),
    "track": (
        {"n_samples", "samples", "sampling", "weights", "sigma", "resolution", "checkpoint"},
        {"sample_size": None},
    ),
}


@pytest.mark.parametrize("name", INTERFACES)
def test_signatures_and_docstrings_follow_the_definition(name):
    absent, changed = INTERFACES[name]
    if name not in ("cmpi", "explore", "scan"):  # the paper's methods see the cloud as a whole
        absent = absent | {"rare"}
    interface = getattr(cw, name)
    parameters = inspect.signature(interface).parameters
    expected = {key: option.default for key, option in OPTIONS.items() if key not in absent}
    assert {key: p.default for key, p in parameters.items() if key in OPTIONS} == expected | changed
    assert [key for key in parameters if f"\n{key} : " not in interface.__doc__] == []
