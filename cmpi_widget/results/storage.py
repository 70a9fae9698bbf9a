"""The `.cmpi` file: a zip of JSON, .npy arrays and a Parquet table. See docs/file-format.md."""

import io
import json
import os
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from cmpi_widget.analysis.subjects import subject_again
from cmpi_widget.core.filtration import Filtration, RowRadii
from cmpi_widget.core.graph import Graph
from cmpi_widget.core.record import Outcome, Record, Verdict
from cmpi_widget.core.sampled import copy_of
from cmpi_widget.core.surface import Surface
from cmpi_widget.files.intake import as_data
from cmpi_widget.files.writing import replacing
from cmpi_widget.geometry.digest import values_digest
from cmpi_widget.geometry.layout import Layout
from cmpi_widget.geometry.metrics import Metric, Space
from cmpi_widget.homology.degrees import in_degree
from cmpi_widget.meaning.places import Places
from cmpi_widget.results.labels import as_parquet, named_labels
from cmpi_widget.results.soundness import check_contents, require, within

FORMAT, VERSION = "cmpi", 2
_HEADER, _LABELS = "header.json", "labels.parquet"
_GRAPH = {f.name: f"graph_{f.name}" for f in fields(Graph)} | {"feature": "graph_cluster"}


def write(record: Record, places: Places, path: str | os.PathLike, labels: Any = ()) -> None:
    kept = named_labels(places.layout.labels, labels)
    header, arrays = _contents(record, places)
    with (
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_HEADER, json.dumps(header, indent=1))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
        if kept:
            archive.writestr(_LABELS, as_parquet(kept))


def read(path: str | os.PathLike) -> tuple[Record, Places]:
    stored = Path(path).expanduser().read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(stored)) as archive:
            header = json.loads(archive.read(_HEADER))
            if header["format"] != FORMAT:
                raise KeyError(FORMAT)
            require(within(header["version"], 1, np.inf), "version")
            newer = header["version"] > VERSION
            if not newer:
                contents = _read(header, archive)
    except Exception as error:  # zipfile, zlib, numpy and Arrow each have their own for damage
        raise ValueError(
            f"{os.fspath(path)} is not a complete .cmpi file: it is cut short, damaged or of "
            "another kind. Results are written by result.save; data files are opened by cw.read."
        ) from error
    if newer:
        raise ValueError(
            f"{os.fspath(path)} has the newer format version {header['version']}, and this release "
            f"reads up to {VERSION}. Upgrade cmpi_widget."
        )
    return contents


def _contents(record: Record, places: Places) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    layout, image, verdict = places.layout, Surface.showing(record), record.verdict
    header = {
        "format": FORMAT,
        "version": VERSION,
        "options": record.options,
        "asked": record.asked,
        "rare": record.rare,
        "test": record.test and asdict(record.test),
        "named_vertices": record.named_vertices,
        "n_rows": record.n_rows,
        "columns": record.columns,
        "notes": record.notes,
        "pairs": record.pairs,
        "significant": [int(k) for k in verdict.significant],
        "conclusive": bool(verdict.conclusive),
        "advice": verdict.advice,
        **{name: getattr(verdict, name) for name in ("remarks", "scores", "gaps", "excursions")},
        "limits": verdict.limits,
        "sigma": image.sigma,
        "extent": image.extent,
        "kernel_sigma": None,
    }
    cycles = places.cycles(range(len(image.spots)))
    arrays = {
        **_ragged("samples", record.samples, np.empty(0, np.int64)),
        **_ragged("barcodes", record.barcodes, np.empty((0, 2))),
        **_ragged("cycles", cycles, np.empty((0, record.degree + 1), np.int64)),
        **{stored: getattr(record.graph, name) for name, stored in _GRAPH.items()},
        "history": record.history,
        "layout_rows": layout.rows,
        "layout_positions": layout.positions,
    }
    weights = record.radii if record.sampled is None else record.sampled.radii
    if weights is not None:
        header["kernel_sigma"], arrays["radii"] = weights.kernel_sigma, weights.radii
    return header, arrays


def _ragged(name: str, arrays: Sequence[np.ndarray], empty: np.ndarray) -> dict[str, np.ndarray]:
    sizes = np.array([len(array) for array in arrays], np.int64)
    return {name: np.concatenate([empty, *arrays]), f"{name}_sizes": sizes}


def _read(header: dict[str, Any], archive: zipfile.ZipFile) -> tuple[Record, Places]:
    def array(name: str) -> np.ndarray:
        return np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)

    def ragged(name: str) -> list[np.ndarray]:
        whole, sizes = array(name), array(f"{name}_sizes")
        require(within(sizes, 0, len(whole)) and sizes.sum() == len(whole), f"{name}_sizes")
        return np.split(whole, np.cumsum(sizes))[:-1]

    labels = radii = None
    if _LABELS in archive.namelist():
        import pandas as pd

        labels = pd.read_parquet(io.BytesIO(archive.read(_LABELS)))
    layout = Layout(array("layout_rows"), array("layout_positions"), labels)
    if "radii.npy" in archive.namelist():
        radii = RowRadii(layout.rows, array("radii"), header["kernel_sigma"])
    graph = Graph(**{name: array(stored) for name, stored in _GRAPH.items()})
    record = Record(
        options={"sampling": "auto", "prepare": None, "wrap": None, "rare": "auto"}
        | header["options"],
        named_vertices=bool(header.get("named_vertices")),
        rare={int(k): share for k, share in header.get("rare", {}).items()},
        asked=dict(header.get("asked", {})),
        n_rows=header["n_rows"],
        columns=header["columns"],
        notes=tuple(header["notes"]),
        samples=ragged("samples"),
        barcodes=ragged("barcodes"),
        pairs=header["pairs"],
        graph=graph,
        table={},
        grid=(header["sigma"], tuple(header["extent"])),
        verdict=_verdict(header),
        test=header.get("test") and _outcome(**header["test"]),
        history=array("history"),
        radii=radii,
    )
    cycles = ragged("cycles")
    check_contents(record, cycles, layout)
    record = replace(record, table=graph.feature_columns(record.pairs))
    return record, Places(record, cycles, layout)


def _verdict(header: dict[str, Any]) -> Verdict:
    return Verdict(
        tuple(header["significant"]),
        header["conclusive"],
        header["advice"],
        header.get("remarks", ""),
        tuple(header.get("scores", ())),
        {int(k): edges for k, edges in header.get("gaps", {}).items()},
        {int(k): rows for k, rows in header.get("excursions", {}).items()},
        header.get("limits", ""),
    )


def _outcome(statement: str, copies: list[float], **by_feature: dict[str, Any]) -> Outcome:
    numbered = {name: {int(k): own[k] for k in own} for name, own in by_feature.items()}
    return Outcome(statement, copies=copies, **numbered)


def with_data(record: Record, data: Any, metric: Metric | None) -> Record:
    """Attach the data, after checking that it gives the saved bars."""
    if metric is None and record.options["metric"].startswith("<"):
        raise ValueError(
            f"This result's metric was the function {record.options['metric']}, which a file "
            "cannot hold. Pass it again: cw.load(path, data=X, metric=function)."
        )
    view = {name: record.options[name] for name in ("prepare", "pca", "wrap")}
    metric = metric or record.options["metric"]
    space = Space(subject_again(record, as_data(data, metric)), metric=metric, **view)
    if len(space) != record.n_rows:
        raise ValueError(
            f"The data has {len(space):,} rows, but the result's had {record.n_rows:,}."
        )
    filtration, summaries = Filtration(space, record.radii), {}
    sampled = copy_of(filtration, record.samples)
    for i, saved in enumerate(record.barcodes):
        summaries[i] = in_degree(record.degree).summarise(sampled.square(i))
        found, saved = np.sort(summaries[i].bars, axis=0), np.sort(saved, axis=0)
        if found.shape != saved.shape or not np.allclose(found, saved, rtol=1e-6, atol=0):
            raise ValueError(
                f"This is not the data that the result came from: sample {i} has other bars. Check "
                "the order of the rows and the choice of columns."
            )
    return replace(
        record,
        filtration=filtration,
        sampled=sampled,
        summaries=summaries,
        digest=values_digest(space.cloud),
    )
