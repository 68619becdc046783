"""Putting back the files that a server has written."""

from behaviordiff.runner.serving.saved_files import SavedFiles


def test_files_are_put_back_and_no_link_is_followed(tmp_path):
    root, outside = tmp_path / "app", tmp_path / "outside"
    for name in ("app/db.json", "app/gone.txt", "app/data/kept.txt", "app/node_modules/cache", "outside/kept.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    saved = SavedFiles(root, tmp_path / "saved")
    for name in ("db.json", "new.db", "node_modules/cache"):
        (root / name).write_text("written")
    (root / "gone.txt").unlink()
    (root / "data/kept.txt").unlink()
    (root / "data").rmdir()
    (root / "data").symlink_to(outside)
    saved.restore()
    names = ("db.json", "gone.txt", "node_modules/cache")
    assert [(root / name).read_text() for name in names] == ["app/db.json", "app/gone.txt", "written"]
    assert not (root / "new.db").exists() and (outside / "kept.txt").read_text() == "outside/kept.txt"
