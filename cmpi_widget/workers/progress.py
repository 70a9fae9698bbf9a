"""The progress bar of a blocking call."""

from typing import Any

_QUIET_SECONDS = 2.0


def progress_bar(total: int | None, progress: bool | str = "auto", description: str = "") -> Any:
    """A tqdm bar, to use as a context manager. With "auto" it shows only while a long call runs."""
    if progress not in (True, False, "auto"):
        raise ValueError(f'progress must be True, False or "auto"; got {progress!r}.')
    # The text bar serves notebooks too, loads no widget library and leaves no dead widget behind.
    from tqdm import tqdm

    automatic = progress == "auto"
    return tqdm(
        total=total,
        desc=description,
        disable=not progress,
        delay=_QUIET_SECONDS if automatic else 0,
        leave=not automatic,
    )
