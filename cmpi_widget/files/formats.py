"""Formats that declare which of their numbers are points, and those that other tools must read."""

import re
from collections.abc import Callable

_CONVERTERS = {
    **dict.fromkeys((".ply", ".stl", ".glb"), ("a mesh or scan", "trimesh.load(path).vertices")),
    **dict.fromkeys((".vtk", ".vtp"), ("a mesh or scan", "pyvista.read(path).points")),
    **dict.fromkeys((".las", ".laz"), ("a laser scan", "laspy.read(path).xyz")),
    **dict.fromkeys((".gro", ".cif", ".mol2"), ("a molecule", "mdtraj.load(path).xyz[0]")),
    **dict.fromkeys((".xtc", ".dcd", ".trr"), ("a trajectory", "mdtraj.load(path, top=pdb).xyz")),
    ".pcd": ("a scan", "numpy.asarray(open3d.io.read_point_cloud(path).points)"),
    ".loom": ("single-cell data", "anndata.io.read_loom(path)"),
    ".h5mu": ("several AnnData", 'mudata.read_h5mu(path)["rna"]'),
    ".fcs": ("flow cytometry", "readfcs.read(path)"),
    ".json": ("no table", "pandas.read_json(path)"),
}
ELSEWHERE = {
    **{
        suffix: f"This is {what}, in the {suffix[1:].upper()} format. Load it with X = {line}, "
        "and pass X."
        for suffix, (what, line) in _CONVERTERS.items()
    },
    ".cmpi": "This is a saved result. Open it with load, or with `cmpi lab`.",
    **dict.fromkeys(
        (".pkl", ".pickle", ".pt", ".joblib"),
        "Pickles can run code, so they are not read. Load it yourself and pass the array.",
    ),
    **dict.fromkeys((".rds", ".rdata", ".rda"), "Save it from R with write.csv, and read that."),
}


def _xyz(rows: list[list[str]], width: int = 3) -> str:
    return "\n".join(map(" ".join, [[*"xyz"] * (width == 3), *(row[:width] for row in rows)]))


def _off(text: str) -> str:
    keyword, _, rest = re.sub("#.*", "", text).partition("OFF")
    rows = [line.split() for line in (rest or keyword).splitlines() if line.strip()]
    if len(rows) < 2:
        raise ValueError("It lists no vertices.")
    width = int(rows[0].pop(0)) if keyword.endswith("n") else 4 if keyword.endswith("4") else 3
    (count, *_), *rows = filter(None, rows)
    if len(rows) < int(count):
        raise ValueError(f"It declares {count} vertices, but has only {len(rows)} rows.")
    # Topologists write points of any dimension under a plain OFF; other keywords add colours.
    return _xyz(rows[: int(count)], width if keyword.strip() else len(rows[0]))


def _obj(text: str) -> str:
    return _xyz([line.split() for line in re.findall(r"^v\s(.*)", text, re.M)])


def _pts(text: str) -> str:
    """A count, then x, y, z, intensity and colour. Without a count it is an ordinary table."""
    rows = [line.split() for line in text.strip().splitlines()]
    counted = len(rows) > 1 and len(rows[0]) == 1 and rows[0][0].isdigit() and len(rows[1]) > 2
    return _xyz([row for row in rows if row[1:]]) if counted else text


def _pdb(text: str) -> str:
    if len(re.findall("^MODEL ", text, re.M)) > 1:
        raise ValueError("This PDB file has several models. Pass mdtraj.load(path).xyz.")
    atoms = re.findall(r"^(?:ATOM  |HETATM).{24}(.{8})(.{8})(.{8})", text, re.M)
    return _xyz([list(atom) for atom in atoms])


def _xvg(text: str) -> str:
    """Grace's @ lines name the first column by its axis, and the others by their legends."""
    body = re.sub(r"^[@#&].*", "", text, flags=re.M)
    rows = [line.split() for line in body.splitlines() if line.strip()]
    names = re.findall(r'^@\s*xaxis\s+label\s+"(.*)"', text, re.M)[:1] or ["time"]
    names += re.findall(r'^@\s*s\d+\s+legend\s+"(.*)"', text, re.M)
    names += [f"column {j}" for j in range(len(names), len(rows[0]) if rows else 0)]
    return "\n".join(map("\t".join, [names[: len(rows[0])], *rows] if rows else []))


AS_TABLE: dict[str, Callable[[str], str]] = {
    ".off": _off,
    ".obj": _obj,
    ".pts": _pts,
    ".pdb": _pdb,
    ".xvg": _xvg,
}


def declared_table(data: bytes, suffix: str) -> bytes:
    """The points of a text file, as a plain table."""
    if data.startswith(b"#! FIELDS"):  # PLUMED, under any name
        return data.removeprefix(b"#! FIELDS")
    convert = _off if data[:9].split()[:1] in ([b"OFF"], [b"nOFF"]) else AS_TABLE.get(suffix)
    return convert(data.decode(errors="replace")).encode() if convert else data
