import pytest
from PIL import Image, ImageColor

from behaviordiff.report.media.overlay import COLOURS, overlay_layers

WHITE = (255, 255, 255)


def picture(paper, ink, *strokes):
    image = Image.new("RGB", (200, 200), paper)
    for stroke in strokes:
        image.paste(ink, stroke)
    return image


@pytest.mark.parametrize(("paper", "ink"), [("white", "black"), ("black", "white"), ("#eee", "#bbb")])
def test_each_layer_has_only_its_own_side_s_strokes_on_any_background(paper, ink):
    parts = {"base": picture(paper, ink, (20, 20, 24, 30)), "pr": picture(paper, ink, (30, 20, 34, 30))}
    layers = overlay_layers(parts, {side: [(15, 15, 40, 35)] for side in parts})
    for side, own, other in (("base", (22, 25), (32, 25)), ("pr", (32, 25), (22, 25))):
        assert layers[side].getpixel(own) == ImageColor.getrgb(COLOURS[side])
        assert min(layers[side].getpixel(other)) > 220


def test_what_an_addition_pushed_away_is_not_drawn_as_removed():
    parts = {"base": picture("white", "black", (20, 20, 24, 30)), "pr": picture("white", "black", (30, 20, 34, 30))}
    assert overlay_layers(parts, {"base": [], "pr": [(15, 15, 40, 35)]})["base"].getcolors() == [(40000, WHITE)]


def test_in_a_tall_box_what_is_the_same_stays_unmarked():
    same = (20, 150, 24, 160)
    parts = {"base": picture("white", "black", same), "pr": picture("white", "black", same, (30, 20, 34, 30))}
    layer = overlay_layers(parts, {side: [(10, 10, 190, 190)] for side in parts})["pr"]
    assert (layer.getpixel((22, 155)), layer.getpixel((32, 25))) == (WHITE, ImageColor.getrgb(COLOURS["pr"]))
