"""How much more memory this process may take, on the machine, in its container or its batch job."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_OVERRIDE = "CMPI_MEMORY_GB"
# For cgroups v2 and v1: the folder, the files of limit and use, and the prefix in memory.stat.
_CGROUP_V2 = ("", "memory.max", "memory.current", "")
_CGROUP_V1 = ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")


def available_memory() -> int:
    """Bytes that can still be allocated: the least that any limit leaves, or what the user says."""
    if stated := os.environ.get(_OVERRIDE):
        with suppress(ValueError):
            if float(stated) > 0:
                return int(min(float(stated), 1e9) * 1e9)
        raise ValueError(f"{_OVERRIDE} must be a number of gigabytes, such as 16; got {stated!r}.")
    return max(0, min([_machine_room(), *_cgroup_room(), *_rlimit_room()]))


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse `what` if it would not fit. `remedy` is a sentence for the user."""
    available = available_memory()
    if n_bytes > available:
        raise ValueError(
            f"{what} needs about {n_bytes / 1e9:,.2f} GB of memory, "
            f"and {available / 1e9:,.2f} GB is available. {remedy} If more can be had, set the "
            f"environment variable {_OVERRIDE} to that many gigabytes."
        )


def _machine_room() -> int:
    import psutil

    memory = psutil.virtual_memory()
    if not psutil.MACOS:
        return memory.available
    # macOS keeps little free, and compresses or swaps other programs' pages on demand.
    return max(memory.available, memory.total - memory.wired - psutil.Process().memory_info().rss)


def _cgroup_room(root: Path = Path("/")) -> Iterator[int]:
    """What the limits of this process's control group and of each ancestor leave."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, use_file, prefix = _CGROUP_V1 if controllers else _CGROUP_V2
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / mount / level
            # A container hides some levels, and a limit of "max" is none.
            with suppress(OSError, ValueError):
                room = int((folder / limit_file).read_text()) - int((folder / use_file).read_text())
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                # Cached files, such as a memmap's pages, count as used but give way.
                cached = (stat.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
                yield room + sum(map(int, cached))


def _rlimit_room() -> Iterator[int]:
    """What `ulimit -v` and `ulimit -d` leave, on Linux, which enforces them."""
    import psutil

    if psutil.LINUX:
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit, _ = process.rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                yield limit - taken
