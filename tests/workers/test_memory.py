from types import SimpleNamespace

import psutil
import pytest

from cmpi_widget import workers
from cmpi_widget.workers.memory import _cgroup_room, _machine_room

V2 = {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/step/memory.max": "max\n",
    "sys/fs/cgroup/job/memory.max": "1000\n",
    "sys/fs/cgroup/job/memory.current": "900\n",
    "sys/fs/cgroup/job/memory.stat": "anon 600\nactive_file 100\ninactive_file 200\n",
}
V1_IN_A_CONTAINER = {
    "proc/self/cgroup": "5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n",
    "sys/fs/cgroup/memory/memory.stat": "inactive_file 5\ntotal_inactive_file 300\n",
}


@pytest.mark.parametrize(("files", "room"), [(V2, [400]), (V1_IN_A_CONTAINER, [400]), ({}, [])])
def test_control_groups(tmp_path, files, room):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(_cgroup_room(tmp_path)) == room


def test_macos_can_give_more_than_it_calls_available(monkeypatch):
    memory = SimpleNamespace(total=64e9, available=2e9, wired=4e9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(psutil, "MACOS", False)
    assert _machine_room() == 2e9
    monkeypatch.setattr(psutil, "MACOS", True)
    assert 50e9 < _machine_room() < 60e9


def test_the_refusal_names_its_override(monkeypatch):
    with pytest.raises(ValueError, match="CMPI_MEMORY_GB"):
        workers.require_memory(1e16, "This job", "")
    monkeypatch.setenv("CMPI_MEMORY_GB", "inf")
    workers.require_memory(1e16, "This job", "")
    monkeypatch.setenv("CMPI_MEMORY_GB", "0.5")
    assert workers.available_memory() == 5e8
    for senseless in ("lots", "-1", "nan"):
        monkeypatch.setenv("CMPI_MEMORY_GB", senseless)
        with pytest.raises(ValueError, match="number of gigabytes"):
            workers.available_memory()


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux enforces the limit")
def test_an_address_space_limit_is_heeded():
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 300_000_000, before[1]))
    try:
        workers.require_memory(1e8, "A small job", "")
        with pytest.raises(ValueError, match=r"This job needs about 0\.50 GB .* Ask for less"):
            workers.require_memory(5e8, "This job", "Ask for less.")
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
