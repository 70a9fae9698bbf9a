"""The `cmpi` command: `cmpi run FILE` and `cmpi lab [FILE]`."""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import cmpi_widget as cw
from cmpi_widget.core.options import OPTIONS
from cmpi_widget.core.precompile import compile_for_others
from cmpi_widget.files.choices import READ_OPTIONS, SeveralArrays
from cmpi_widget.files.writing import replacing, write_whole
from cmpi_widget.results.labels import named_labels

_OUTPUTS = {
    "save": (".cmpi",),
    "figure": (".png", ".svg", ".pdf"),
    "report": (".html", ".htm"),
    "angles": (".csv",),
    "drivers": (".csv",),
    "laps": (".csv",),
}
_DIAL = ("scale", "start", "towards")
_RUNNERS_UP = 5
_PYTHON_ONLY = ("samples", "weights", "executor")
_CONSTANTS = {"None": None, "True": True, "False": False}
_SHORT = {"sample_size": ["-s"], "n_samples": ["-n"], "n_jobs": ["-j"]}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"cmpi: {_printable(message)} (see {self.prog} --help)\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    known, unknown = parser.parse_known_args(arguments)
    options = vars(known)
    command = options.pop("command")
    if unknown and command == "run":
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        if command == "run":
            _run(options)
        else:
            _lab(options.get("file"), unknown)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:  # as from `| head`; Python's last flush must not complain again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, TypeError) as error:
        return _fail(str(error))
    except Exception as error:
        return _fail(f"{type(error).__name__}: {error}")
    return 0


def _fail(message: str, status: int = 1) -> int:
    print(f"cmpi: {_printable(message)}", file=sys.stderr)
    return status


def _printable(text: str) -> str:
    """One line, in which a file's own text cannot steer the terminal."""
    line = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(text.split()))
    encoding = sys.stdout.encoding or "utf-8"
    return line.encode(encoding, "backslashreplace").decode(encoding)


def _reader(kind: str) -> Callable[[str], Any]:
    """Reads an option of this kind. The words that it allows stand there in quotes."""
    number = {"int": int, "float": float}.get(kind.split()[0].rstrip(","), str)

    def number_or_word(text: str) -> Any:
        if (word := text.capitalize()) in _CONSTANTS and word in kind.split():
            return _CONSTANTS[word]
        return text if f'"{text}"' in kind else number(text)

    number_or_word.__name__ = number.__name__  # for argparse's message
    return number_or_word


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _place(text: str) -> str | dict[str, str]:
    label, equals, value = text.partition("=")
    return {label: value} if equals else text


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="cmpi", description=cw.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser(
        "run",
        help="analyse a file and print the answer",
        usage="cmpi run FILE [options]",
        argument_default=argparse.SUPPRESS,  # so that the defaults are those of `read` and `cmpi`
    )
    run.add_argument("file", type=Path, metavar="FILE", help="a data file or a saved .cmpi result")

    add = run.add_argument_group("reading").add_argument
    add("--key", help="the array or sheet, in a file with several")
    add("--columns", type=_names, metavar="A,B", help="the coordinates, by name or position from 0")
    add("--labels", type=_names, metavar="A,B", help="numeric columns to keep as labels")
    add("--ignore", type=_names, metavar="A,B", help="columns to leave out")
    add("--missing", choices=("refuse", "drop"), help="what to do with rows that have gaps")
    either = argparse.BooleanOptionalAction
    add("--transpose", action=either, help="whether each column of the file is a point")
    add("--header", action=either, help="whether the first row is names")
    add("--distances", action=either, help="whether the numbers are distances between points")
    add("--network", action=either, help="whether the file is an edge list or adjacency matrix")
    add("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", help="of a text file that is not UTF-8")

    add = run.add_argument_group("analysis").add_argument
    add("--by", type=_names, metavar="A,B", help="analyse each group of these labels by itself")
    for name, option in OPTIONS.items():
        if name not in _PYTHON_ONLY:
            flags = [*_SHORT.get(name, ()), f"--{name.replace('_', '-')}"]
            usual = "" if option.default is None else f" Default: {option.default}."
            add(*flags, type=_reader(option.metadata["kind"]), help=option.metadata["help"] + usual)

    add = run.add_argument_group("testing").add_argument
    nulls = ("auto", "shuffle", "shift", "gaussian", "surrogate")
    add("--test", nargs="?", const="auto", choices=nulls, help="give p-values, under this null")
    add("--order", choices=("auto", "time", "none"), help="whether the rows are in time order")

    add = run.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print JSON, with every feature")
    add("--save", type=Path, metavar="FILE", help="write the result, as .cmpi")
    add("--save-labels", type=_names, metavar="A,B", help="the labels that it keeps (default none)")
    add("--figure", type=Path, metavar="FILE", help="write a figure, as .png, .svg or .pdf")
    add("--report", type=Path, metavar="FILE", help="write a self-contained HTML report")

    add = run.add_argument_group("along the real loops").add_argument
    add("--angles", type=Path, metavar="FILE", help="write each row's angle, as .csv")
    add("--drivers", type=Path, metavar="FILE", help="write the ranked columns and labels, as .csv")
    add("--laps", type=Path, metavar="FILE", help="write the turns of rows in time order, as .csv")
    add("--scale", choices=("length", "rows"), help="what equal angles hold. Default: length.")
    add(
        "--start", type=_place, metavar="VALUE", help="the label's value at angle 0, or LABEL=VALUE"
    )
    add("--towards", type=_place, metavar="VALUE", help="a value that comes soon after the start")

    lab = commands.add_parser(
        "lab",
        help="open JupyterLab, with the Explorer on a file",
        epilog="Other options go to JupyterLab. Write them with =, as in --port=8890.",
    )
    lab.add_argument("file", type=Path, nargs="?", metavar="FILE", help="data, result or notebook")
    return parser


def _run(options: dict[str, Any]) -> None:
    path, as_json = options.pop("file"), options.pop("json", False)
    outputs = {kind: options.pop(kind) for kind in _OUTPUTS if kind in options}
    _check_outputs(outputs, path)
    if (kept := options.pop("save_labels", [])) and "save" not in outputs:
        raise ValueError("--save-labels says what the file of --save keeps. Give --save too.")
    null, order = options.pop("test", None), options.pop("order", "auto")
    how = {"n_jobs": options.get("n_jobs", -1), "progress": sys.stderr.isatty() and "auto"}
    single = [*outputs, *["test"] * (null is not None), *{"checkpoint"} & {*options}]
    if "by" in options and single:
        raise ValueError(f"--{single[0]} is for one result, and --by gives one for each group.")
    dial = {name: options.pop(name) for name in _DIAL if name in options}
    tables = {kind: outputs[kind] for kind in ("angles", "drivers", "laps") if kind in outputs}
    if dial and not tables:
        raise ValueError(f"--{next(iter(dial))} applies to --angles and --drivers. Give one too.")
    result = _result(path, options, kept)
    if isinstance(result, Mapping):
        print(_scan_as_json(result) if as_json else _scan_as_text(result))
        return
    if null is not None:
        result.test(null, order=order, **how)
    if "save" in outputs:
        result.save(outputs["save"], kept)
    if "figure" in outputs:
        with replacing(outputs["figure"]) as file:
            result.plot().savefig(file, format=outputs["figure"].suffix[1:].lower(), dpi=200)
    if "report" in outputs:
        from cmpi_widget.figures.report import report_html

        page = report_html(result.record, result.places, path.name)
        write_whole(outputs["report"], page.encode("utf-8", "replace"))
    print(_as_json(result) if as_json else _as_text(result))
    if tables:  # last, since there may be no loop
        from cmpi_widget.figures.tables import table_csv
        from cmpi_widget.meaning.overview import angles_table, drivers_table, laps_table

        makers: dict[str, Any] = {
            "angles": angles_table,
            "drivers": drivers_table,
            "laps": laps_table,
        }
        for kind, output in tables.items():
            table = makers[kind](result.record, **dial)
            write_whole(output, table_csv(table).encode("utf-8", "replace"))


def _check_outputs(outputs: dict[str, Path], source: Path) -> None:
    """Refuse now what would otherwise fail after a long run, or destroy the data."""
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise ValueError("Two outputs have the same name. Give each its own.")
    for kind, path in outputs.items():
        if path.resolve() == source.resolve():
            raise ValueError(f"--{kind} would overwrite the input. Choose another name.")
        if path.suffix.lower() not in _OUTPUTS[kind]:
            raise ValueError(f"--{kind} needs a name that ends in {' or '.join(_OUTPUTS[kind])}.")
        if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise ValueError(
                f"Cannot write {path}. Choose a file in a folder that you can write to."
            )


def _result(path: Path, options: dict[str, Any], kept: list[str]) -> Any:
    if path.suffix.lower() == ".cmpi":
        if options:
            flag = next(iter(options)).replace("_", "-")
            raise ValueError(f"--{flag} needs the data, and {path.name} is a saved result.")
        return cw.load(path)
    reading = {name: options.pop(name) for name in READ_OPTIONS if name in options}
    if options.get("metric") == "shortest_path":
        reading["network"] = True
    if options.get("metric") == "precomputed":
        reading["distances"] = True
    try:
        cloud = cw.read(path, **reading)
    except SeveralArrays as several:
        raise ValueError(f"{path.name} holds {several.listing}. Choose one with --key.") from None
    except ValueError as error:
        raise ValueError(_with_flags(str(error))) from None
    named_labels(cloud.labels, kept)  # a misspelt name is refused before the run
    analyse: Callable[..., Any] = cw.scan if "by" in options else cw.cmpi
    return analyse(cloud, progress="auto" if sys.stderr.isatty() else False, **options)


def _with_flags(message: str) -> str:
    """The reader's advice, with its options as they are typed here."""
    flags = {"True": "--{}", "False": "--no-{}", '"drop"': "--{} drop"}
    options = rf"\b({'|'.join(READ_OPTIONS)})=({'|'.join(flags)})"
    return re.sub(options, lambda match: flags[match[2]].format(match[1]), message)


def _features(result: Any) -> list[dict[str, Any]]:
    """The rows of `result.features`, without the time that pandas takes to import."""
    columns = {name: values.tolist() for name, values in result.record.feature_columns().items()}
    return [
        {"feature": k, **dict(zip(columns, row, strict=True))}
        for k, row in enumerate(zip(*columns.values(), strict=True))
    ]


def _as_json(result: Any) -> str:
    facts = ("answer", "betti", "conclusive", "degree", "sample_size", "n_rows", "columns", "notes")
    summary = {name: getattr(result, name) for name in (*facts, "options")}
    if test := result.record.test:
        summary["test"] = {
            name: getattr(test, name) for name in ("p_value", "p_values", "statement")
        }
    return json.dumps({**summary, "features": _features(result)}, default=lambda x: x.item())


def _scan_as_json(scan: Any) -> str:
    groups = [
        {"group": name, "n_rows": len(scan.rows[name]), "answer": answer, "betti": None}
        | (json.loads(_as_json(scan[name])) if name in scan else {"conclusive": False})
        for name, answer in zip(scan.rows, scan.table["answer"], strict=True)
    ]
    return json.dumps({"groups": groups, "notes": scan.notes}, default=str)


def _scan_as_text(scan: Any) -> str:
    return "\n".join(scan.lines(_printable))


def _as_text(result: Any) -> str:

    def spelled(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:#.3g}".rstrip(".") if isinstance(value, float) else str(value)

    lines = [result.answer, *map(_printable, result.description)]
    features = _features(result)
    if shown := features[: max(result.record.verdict.significant, default=-1) + 1 + _RUNNERS_UP]:
        rows = [list(shown[0]), *([spelled(value) for value in row.values()] for row in shown)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", *("  ".join(map(str.rjust, row, widths, strict=True)) for row in rows)]
    if len(features) > len(shown):
        lines.append(f"and {len(features) - len(shown):,} less prevalent features (see --json)")
    if result.record.test:
        lines += ["", _printable(result.record.test.statement)]
    return "\n".join(lines)


def _lab(path: Path | None, arguments: list[str]) -> None:
    """The plugin writes and runs the notebook, as it does for the file browser."""
    request = {}
    if path is not None:
        path.stat()
        if path.suffix == ".ipynb":
            arguments = [str(path), *arguments]
        else:
            request = {"cmpiFile": str(path.absolute()), "cmpiLaunch": os.urandom(8).hex()}
    compile_for_others()
    from jupyterlab.labapp import LabApp

    server = LabApp.initialize_server(arguments)
    server.web_app.settings["page_config_data"].update(request)
    server.start()
