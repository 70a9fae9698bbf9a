import pytest

from cmpi_widget.workers import progress_bar


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), ("auto", False)])
def test_a_short_call_shows_a_bar_only_on_request(capsys, progress, shown):
    with progress_bar(3, progress, "matching") as bar:
        bar.update(3)
    assert ("matching" in capsys.readouterr().err) == shown


def test_a_senseless_setting():
    with pytest.raises(ValueError, match="progress"):
        progress_bar(3, "yes")
