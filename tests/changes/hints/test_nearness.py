"""Functions are nearer to a change the fewer calls and conditions lie between."""

import random

from behaviordiff.changes.hints.nearness import Nearness
from behaviordiff.changes.project import Project

LINKS = """function Link(from, to) {
  var all = [from, to];
  if (all.length) this.color = pick();
}
Link.prototype.show = function () {};
"""
BOARD = """function addLink(from, to) {
  return new Link(from, to);
}
function cardClicked(card) {
  if (!board.connecting) return;
  addLink(board.first, card);
}
function startConnecting() {
  board.connecting = true;
}
function stop() {
  board.connecting = false;
}
function openHelp() {
  var all = "Link"; // a Link is a line
}
"""


def nearness_to(sources, path, line, names=()):
    return Nearness(Project(list(sources), sources.__getitem__), {path: [line]}, {path: names})


def test_callers_come_first_and_then_what_sets_their_conditions():
    near = nearness_to({"links.js": LINKS, "board.js": BOARD}, "links.js", 3)
    add, clicked, start, stop, help_ = (near.score_line("board.js", line) for line in (1, 4, 8, 11, 14))
    assert near.score_line("links.js", 1) == 1 > add > clicked > start > stop
    assert help_ == near.score_line("links.js", 5) == 0
    assert near.score_name("start-connecting") == start


def test_a_handler_in_a_component_is_near_to_what_its_state_shows():
    component = """export function Cart() {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  const show = () => setOpen(true);
  return <p>{open && <Total />}</p>;
}"""
    near = nearness_to({"cart.jsx": component + "\n" * 50, "total.jsx": "const Total = () => 3;"}, "total.jsx", 1)
    assert near.score_name("Cart") > near.score_name("show") > near.score_name("close")


def test_a_script_in_a_page_has_the_pages_lines():
    page = (
        '<p>total</p>\n<button onclick="total()">Sum</button>\n<script>\nfunction total() {\n  return 1;\n}\n</script>'
    )
    near = nearness_to({"index.html": page}, "index.html", 5)
    assert near.score_line("index.html", 4) == 1 > near.score_line("index.html", 2) > 0.8


def test_any_damaged_source_gives_scores_between_0_and_1():
    chance = random.Random(5)
    for _ in range(50):
        start = chance.randrange(len(BOARD))
        source = BOARD[:start] + chance.choice(["", "😀", "(", "`", "\r\n"]) + BOARD[start + chance.randrange(30) :]
        near = nearness_to({"board.js": source}, "board.js", 2, ["connecting", "a$b"])
        assert max(near.lines.values()) == 1 and min(near.lines.values()) > 0
