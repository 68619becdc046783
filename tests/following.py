"""Follows the diff between two folders that are written from one set of files."""

from shop import compare

from behaviordiff.runner.checkout.sides import check_out

SCRIPT = '<script src="/app.js"></script>'


def write_sides(folder, files):
    """In a file's text, `«old|new»` stands for what differs. None on a side leaves the file out."""
    sides = [{}, {}]
    for index, side in enumerate(("base", "pr")):
        for name, text in files.items():
            if isinstance(text, tuple):
                text = text[index]
            else:
                first, *rest = text.split("«")
                text = first + "".join(one.split("»")[0].split("|")[index] + one.split("»")[1] for one in rest)
            if text is not None:
                (folder / side / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / side / name).write_text(text)
                sides[index]["/" + name.removesuffix("index.html")] = text
    return sides


def follow(folder, files, routes=None, build=None, **settings):
    base, pr = (side | (routes or {}) for side in write_sides(folder, files))
    base, pr = (side | (build(folder / name) if build else {}) for name, side in (("base", base), ("pr", pr)))
    (folder / "work").mkdir()
    checkouts = check_out("base", "pr", folder, folder / "work", None)
    return compare(folder / "out", base, pr, checkouts=checkouts, **{"confirmationRuns": 2} | settings)
