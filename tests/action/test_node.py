import pytest

from behaviordiff.action.node import read_wanted_version


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({}, ""),
        ({"app/.nvmrc": "\ufeff# why\r\nv20.1.0 # pinned\r\n", "app/.node-version": "22"}, "v20.1.0"),
        ({"app/.node-version": "22\n", "app/package.json": '{"engines": {"node": ">=18"}}'}, "22"),
        ({"app/package.json": '{"engines": {"node": ">=18 <21"}}', ".nvmrc": "22"}, ">=18 <21"),
        ({"app/package.json": '{"engines": []}', ".nvmrc": "lts/*"}, "lts/*"),
        ({"app/package.json": "{", "../.nvmrc": "22"}, ""),
    ],
)
def test_the_nearest_statement_in_the_checkout_counts(tmp_path, files, wanted):
    checkout = tmp_path / "checkout"
    (checkout / "app").mkdir(parents=True)
    for name, text in files.items():
        (checkout / name).write_text(text, encoding="utf-8")
    assert read_wanted_version(checkout / "app", checkout) == wanted


def test_a_link_out_of_the_checkout_is_not_read(tmp_path):
    (tmp_path / "secret").write_text("secret")
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / ".nvmrc").symlink_to(tmp_path / "secret")
    assert read_wanted_version(checkout, checkout) == ""
