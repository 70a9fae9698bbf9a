"""P-values as a methods section gives them."""

import math

_LEAST = 1e-10  # no model of real data is trusted further
LEVEL = 0.05


def p_equals(p: float) -> str:
    """Rounded up to two digits, so that it never claims more than is known."""
    if p < _LEAST:
        return f"p < {_LEAST:.0e}"
    unit = 10.0 ** (math.floor(math.log10(p)) - 1)
    return f"p = {math.ceil(p / unit - 1e-9) * unit:.2g}"


def p_text(p_values: dict[int, float]) -> str:
    """For "there is any", and for each feature that is significant if there are several."""
    small = [f"feature {k}, {p_equals(p)}" for k, p in p_values.items() if p <= LEVEL]
    overall = p_equals(min(p_values.values(), default=1))
    return f"{overall} ({'; '.join(small)})" if len(small) > 1 else overall
