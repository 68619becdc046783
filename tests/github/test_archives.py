import zipfile

import pytest

from behaviordiff.github.storage import archives


def make_zip(folder, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "a.zip", "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return folder / "a.zip"


def test_names_cannot_lead_out_of_the_folder(tmp_path):
    archives.extract_zip(make_zip(tmp_path, {"../escaped": "x"}), tmp_path / "out", 100)
    assert not (tmp_path / "escaped").exists()
    assert (tmp_path / "out/escaped").is_file()


def test_a_small_zip_of_much_is_refused(tmp_path):
    file = make_zip(tmp_path, {"report.json": " " * 100_000})
    with pytest.raises(ValueError, match="more than 1,000 bytes"):
        archives.extract_zip(file, tmp_path / "out", 1000)
    with pytest.raises(ValueError, match="larger than 1,000 bytes"):
        archives.read_zip_member(file, "report.json", 1000)


def test_methods_that_inflate_without_limit_are_refused(tmp_path):
    with pytest.raises(ValueError, match="unexpected way"):
        archives.read_zip_member(make_zip(tmp_path, {"a": "x"}, zipfile.ZIP_BZIP2), "a", 1000)
