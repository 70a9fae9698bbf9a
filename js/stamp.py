"""Record in the built plugin which sources it came from. Builds differ, so we compare sources."""

import hashlib
from pathlib import Path

JS = Path(__file__).resolve().parent
STAMP = JS.parent / "cmpi_widget" / "labextension" / "sources.sha256"


def source_hash(js: Path = JS) -> str:
    settings = [js / name for name in ("package.json", "package-lock.json", "tsconfig.json")]
    sources = sorted(path for path in js.glob("src/**/[!.]*") if path.is_file())
    texts = [
        (path.relative_to(js).as_posix(), path.read_text(encoding="utf-8"))
        for path in settings + sources
    ]
    return hashlib.sha256(ascii(texts).encode()).hexdigest()


if __name__ == "__main__":
    STAMP.write_text(source_hash() + "\n")
