from io import BytesIO

import pytest
from PIL import Image, ImageColor
from report.records import finding, judged, repainted

from behaviordiff.model.findings.finding import Region, Shots
from behaviordiff.report.media.crops import INK, draw_crops
from behaviordiff.report.media.diffs import diff_images

GREEN, RED = ImageColor.getrgb("#12372a"), ImageColor.getrgb("#8a1c1c")


def bounds(image, colour):
    """The box around the pixels of a colour."""
    mask = Image.new("L", image.size)
    mask.putdata([255 * (pixel == colour) for pixel in zip(*(band.tobytes() for band in image.split()), strict=True)])
    return mask.getbbox()


@pytest.mark.parametrize("drop", [0, 300, -300])
def test_crops_line_up_on_the_element_even_where_it_was_pushed_away(tmp_path, drop):
    edit = repainted(tmp_path, drop=drop)
    [crop] = draw_crops(judged(edit), tmp_path, 5)
    before, after, diff = (
        Image.open(BytesIO(png)) for png in (crop.pngs.get("before"), crop.pngs.get("after"), crop.pngs.get("diff"))
    )
    assert crop.finding == edit.id
    assert before.size == after.size == diff.size == (520, 180)
    assert bounds(before, GREEN) == bounds(after, RED) == (210, 70, 310, 110)
    assert bounds(diff, diff.getpixel((260, 90))) == (210, 70, 310, 110)
    assert bounds(after, ImageColor.getrgb(INK)) == (206, 66, 314, 114)


def test_a_finding_with_regions_on_one_side_is_lined_up_by_its_surroundings(tmp_path):
    edit = repainted(tmp_path, drop=130)
    for path, top in ((edit.shots[0].base, 370), (edit.shots[0].pr, 500)):
        with Image.open(tmp_path / path) as image:
            image.paste("blue", (600, top, 650, top + 10))
            image.save(tmp_path / path)
    [crop] = draw_crops(judged(edit.model_copy(update={"counterparts": []})), tmp_path, 1)
    assert bounds(Image.open(BytesIO(crop.pngs.get("before"))), GREEN) == bounds(
        Image.open(BytesIO(crop.pngs.get("after"))), RED
    )


def test_crops_follow_the_order_of_risk_up_to_the_number_asked_for(tmp_path):
    edits = [repainted(tmp_path, "a"), repainted(tmp_path, "b"), repainted(tmp_path, "c", kind="regression")]
    found = draw_crops(judged(finding("console error", kind="regression"), *edits), tmp_path, 2)
    assert [crop.finding for crop in found] == [edits[2].id, edits[0].id]


def test_a_page_with_one_screenshot_has_one_crop(tmp_path):
    shots = repainted(tmp_path).shots[0].model_copy(update={"pr": None})
    [crop] = draw_crops(judged(finding("page gone", shots=[shots])), tmp_path, 1)
    assert crop.pngs.get("before") and (crop.pngs.get("after"), crop.pngs.get("diff")) == (None, None)


def test_files_outside_the_folder_and_damaged_files_give_no_picture(tmp_path):
    edit = repainted(tmp_path)
    outside = tmp_path / edit.shots[0].pr
    (folder := tmp_path / "out").mkdir()
    (folder / "link.png").symlink_to(outside)
    (folder / "text.png").write_text("no image")
    (folder / "half.png").write_bytes(outside.read_bytes()[:200])
    for path in (f"../{outside.name}", str(outside), "link.png", "text.png", "half.png", "none.png", "a\0b", "x" * 999):
        report = judged(edit.model_copy(update={"shots": [Shots(viewport="desktop", base=path, pr=path)]}))
        assert draw_crops(report, folder, 1) == [], path
        assert list(diff_images(report, folder)) == [], path


@pytest.mark.parametrize("box", [(-50, -50, 10**9, 10**9), (10**9, 0, 5, 5), (5, 5, 0, -3), (1279, 899, 1, 1)])
def test_absurd_regions_stay_within_the_screenshot(tmp_path, box):
    region = Region(viewport="desktop", side="pr", **dict(zip(("x", "y", "width", "height"), box, strict=True)))
    report = judged(repainted(tmp_path).model_copy(update={"regions": [region]}))
    assert all(Image.open(BytesIO(crop.pngs.get("after"))).height <= 900 for crop in draw_crops(report, tmp_path, 1))
    assert all(image.height <= 932 for _, image in diff_images(report, tmp_path))


def test_a_diff_image_shows_both_sides_of_the_changed_stretch_outlined(tmp_path):
    edit = repainted(tmp_path, size=(300, 20000), box=(100, 19000, 200, 19040), page="../Главная")
    [(name, image)] = diff_images(judged(edit), tmp_path)
    assert name == "главная-desktop.png"
    assert bounds(image, GREEN) == (100, 332, 200, 372)
    assert bounds(image, RED) == (416, 332, 516, 372)
    assert bounds(image, ImageColor.getrgb(INK))[1] == 308, "the label stands above the outline"


def test_pages_whose_names_look_alike_get_a_diff_image_each(tmp_path):
    edits = [repainted(tmp_path, str(n), page=name) for n, name in enumerate(["a/b", "a-b", "A b"])]
    assert len({name for name, _ in diff_images(judged(*edits), tmp_path)}) == 3
