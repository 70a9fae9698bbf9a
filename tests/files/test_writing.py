import os
import stat

import pytest

from cmpi_widget.files.writing import replacing, write_whole


def test_a_failure_keeps_the_earlier_file_and_leaves_no_draft(tmp_path):
    path = tmp_path / "report.html"
    path.write_text("earlier")
    with pytest.raises(OSError, match="full"), replacing(path) as file:
        file.write(b"half")
        raise OSError("full")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


@pytest.mark.skipif(os.name != "posix", reason="modes and links")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_and_links_stay(tmp_path, mode):
    path, link = tmp_path / "run", tmp_path / "link"
    path.touch()
    path.chmod(mode)
    link.symlink_to(path)
    with replacing(link) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
        file.write(b"new")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", mode)
    assert link.is_symlink()


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(PermissionError, match="not an ordinary file"):
        write_whole(tmp_path, b"")
