"""Every file that we write is replaced whole or not at all, and keeps its permissions."""

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike) -> Iterator[BinaryIO]:
    """A draft beside the destination, which takes its place if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {target.name}: there is no folder {target.parent}.")
    earlier = target.stat() if target.exists() else None
    if earlier and not (stat.S_ISREG(earlier.st_mode) and os.access(target, os.W_OK)):
        raise PermissionError(f"Cannot write {target}: it is read-only, or not an ordinary file.")
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    # The draft of a private file is never open to others, not even while it is written.
    mode = 0o600 if earlier else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if earlier:
            for owner in (-1, earlier.st_uid) if hasattr(os, "chown") else ():
                with suppress(PermissionError):  # only root may give a file away
                    os.chown(draft, owner, earlier.st_gid)
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: str | os.PathLike, contents: bytes) -> None:
    with replacing(path) as file:
        file.write(contents)
