"""`python -m cmpi_widget`, for when the `cmpi` command is not on PATH."""

from cmpi_widget.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
