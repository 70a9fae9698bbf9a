"""Runs plain functions on a process pool or any executor, and knows nothing of topology."""

from cmpi_widget.workers.memory import available_memory, require_memory
from cmpi_widget.workers.pool import check_n_jobs, is_warm, shut_down
from cmpi_widget.workers.progress import Progress, finish, progress_bar, quietly
from cmpi_widget.workers.streaming import (
    Cancelled,
    WorkerLost,
    call_interruptibly,
    stream,
    worker_count,
)

__all__ = [
    "Cancelled",
    "Progress",
    "WorkerLost",
    "available_memory",
    "call_interruptibly",
    "check_n_jobs",
    "finish",
    "is_warm",
    "progress_bar",
    "quietly",
    "require_memory",
    "shut_down",
    "stream",
    "worker_count",
]
