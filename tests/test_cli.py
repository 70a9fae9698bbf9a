import json
import subprocess
import sys

import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import cmpi_widget as cw
from cmpi_widget.cli import main

X = cw.datasets.circle(300)
QUICK = ["-s", "60", "-n", "12", "-j", "1"]
ESCAPE = "\x1b[2J"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(X, columns=["x", f"y{ESCAPE}"]).to_csv("circle.csv")
    return tmp_path


@pytest.fixture
def run(capsys):
    def output(*arguments):
        assert main(["run", *arguments]) == 0
        return capsys.readouterr().out

    return output


@pytest.fixture(scope="module")
def expected():
    return cw.cmpi(X, sample_size=60, n_samples=12, n_jobs=1)


def test_it_prints_the_answer_the_columns_and_the_table(run, expected):
    lines = run("circle.csv", *QUICK).splitlines()
    assert lines[0] == expected.answer == "The data has 1 loop."
    assert r"Coordinates: x, y\x1b[2J." in lines
    first = lines[lines.index("") + 2].split()
    assert float(first[1]) == pytest.approx(expected.features["prevalence"][0], rel=0.01)
    assert (first[-3], first[-1]) == ("yes", "real")


def test_json_has_the_functions_result(run, expected):
    printed = json.loads(run("circle.csv", "--json", *QUICK))
    assert (printed["betti"], printed["conclusive"], printed["sample_size"]) == (1, True, 60)
    table = pd.DataFrame(printed["features"]).drop(columns="feature")
    pd.testing.assert_frame_equal(table, expected.features, check_dtype=False)


def test_options_reach_the_reader_and_the_analysis(run, folder):
    pd.DataFrame([*X.T, X[:, 0] * 9]).to_csv("wide.csv", header=False, index=False)
    options = ["--transpose", "--columns", "0,1", "--seed", "3", "--metric", "cityblock", "--json"]
    printed = json.loads(run("wide.csv", *options, *QUICK))
    direct = cw.cmpi(X, sample_size=60, n_samples=12, n_jobs=1, seed=3, metric="cityblock")
    assert printed["features"][0]["birth"] == direct.features["birth"][0]


def test_a_triangle_of_distances_needs_no_metric(run, folder, expected):
    (folder / "d.upper_distance_matrix").write_text(",".join(map(str, pdist(X))))
    printed = json.loads(run("d.upper_distance_matrix", "--json", *QUICK))
    assert printed["features"][0]["death"] == pytest.approx(expected.features["death"][0])


def test_it_writes_files_and_reads_its_own_result(run, folder):
    text = run("circle.csv", *QUICK, "--save", "r.cmpi", "--figure", "r.png")
    assert (folder / "r.png").read_bytes().startswith(b"\x89PNG")
    assert run("r.cmpi", "--report", "r.html") == text
    assert "The data has 1 loop." in (folder / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "absent.csv"], "absent.csv: No such file"),
        (["lab", "absent.csv"], "absent.csv: No such file"),
        (["run", "circle.csv", "--degree", "7"], "degree"),
        (["run", "circle.csv", "--columns", "q"], "no column 'q'"),
        (["run", "circle.csv", "--save", "circle.csv"], "overwrite the input"),
        (["run", "circle.csv", "--figure", "f.docx"], ".png or"),
        (["run", "circle.csv", "--report", "no/r.html"], "Cannot write"),
        (["run", "r.cmpi", "--seed", "1"], "--seed needs the data"),
        (["run", "circle.csv", "--colour"], "unrecognized arguments: --colour"),
        (["run", "circle.csv", "-n", "many"], "invalid int"),
        ([], "required"),
    ],
)
def test_an_error_is_one_line_and_a_status(arguments, cause, capsys):
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(arguments))
    printed = capsys.readouterr()
    assert stop.value.code in (1, 2)
    assert not printed.out
    assert printed.err.count("\n") == 1
    assert cause in printed.err
    assert ESCAPE not in printed.err


@pytest.mark.slow
def test_a_plain_run_imports_no_table_or_plotting_library(folder):
    pd.DataFrame(X, columns=["x", "y"]).to_csv("plain.csv", index=False)
    script = (
        f"import sys; from cmpi_widget.cli import main; main(['run', 'plain.csv', *{QUICK}]);"
        "print({'pandas', 'matplotlib', 'sklearn', 'ipywidgets'} & set(sys.modules))"
    )
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert (lines[0], lines[-1]) == ("The data has 1 loop.", "set()")
