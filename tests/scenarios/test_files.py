"""The files that are chosen for a field."""

from io import BytesIO

import pytest
from PIL import Image

from behaviordiff.model.steps.scenario import File
from behaviordiff.scenarios.files import choose_files

OWN = [File(name="orders.csv", content="id\n1"), File(name="diagram.json", content="{}")]


@pytest.mark.parametrize(
    ("accept", "names"),
    [
        (" .CSV, text/plain", ["orders.csv", "sample.txt", "sample.csv", "empty.csv"]),
        ("application/json", ["diagram.json", "sample.json", "empty.json"]),
        ("image/*", ["sample.png", "sample.jpg", "sample.jpeg", "empty.png"]),
        (".ddb", ["sample.ddb", "empty.ddb"]),
        ("./../x", ["sample.txt", "empty.txt"]),
    ],
)
def test_the_projects_own_files_come_first_and_all_fit_the_field(accept, names):
    assert [file.name for file in choose_files(accept, OWN)] == names


def test_a_made_up_picture_opens_and_a_pdf_holds_no_time():
    assert Image.open(BytesIO(choose_files(".png", [])[0].data)).size == (60, 40)
    pdf = choose_files(".pdf", [])[0].data
    assert pdf.startswith(b"%PDF") and b"Date" not in pdf
