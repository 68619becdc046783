"""What a call gives is compared, or else listed. Each difference has a twin that must stay quiet."""

import re
import shutil
import subprocess
import sys

import pytest
from command_line import behaviordiff, report_in
from runner.projects import write

CONFIG = "functions: {scenarioBudget: 20}\nconfirmationRuns: 2"
PYTHON = """import array, asyncio, hashlib, io, itertools, re, time
from decimal import Decimal

VAT = Decimal("«0.2¦0.25»")
retries = «3¦4»

class _Money:
    def __init__(self, pence):
        self.«_pence¦_amount» = pence
    def pounds(self):
        return self.«_pence¦_amount» / 100

class _Receipt:
    def __init__(self):
        self.total = 1
        «self.tax = 0¦pass»

def fee(«weight¦grams»: int) -> int:
    return «weight¦grams» // 1000

def ranking(sold: dict[str, int]) -> dict[str, int]:
    return dict(sorted(sold.items(), key=lambda pair: pair[1], reverse=«True¦False»))

def podium(a: int, b: int, c: int) -> dict[str, int]:
    return dict(sorted({"gold": a, "tin": b, "lead": c}.items(), key=lambda pair: «pair[1]¦-pair[1]»))

def fixed_keys(name: str, size: str) -> dict[str, str]:
    return «{"name": name, "size": size}¦{"size": size, "name": name}»

def back_off() -> None:
    time.sleep(«0.01¦10»)

def same_wait() -> None:
    «time.sleep(0.3)¦[time.sleep(0.1) for _ in range(3)]»

def parse():
    try:
        int("x")
    except ValueError as error:
        raise KeyError("bad")« from error¦»

def prices():
    return [asyncio.sleep(0, «1¦2»)]

def weeks():
    yield from range(«52¦51»)

def checksum():
    return hashlib.sha256(b"«a¦b»")

def sheet():
    text = io.StringIO()
    text.write("«a¦b»")
    return text

def view():
    return memoryview(array.array("i", [«1¦2»]))

def match():
    return re.match("«(a)b¦a(b)»", "ab")

def receipt():
    return _Receipt()

def endless():
    return (min(n, «5000¦5001») for n in itertools.count())

def wallet():
    return [_Money(«1¦2»)]

def same_wallet():
    return [_Money(«2¦1 + 1»)]

def scalers():
    factor = «2¦3»
    return [lambda n: n * factor]

def same_callback(visit: "Callable[[], int]"):
    return [visit, «2¦1 + 1»]

def squares(n: int) -> list[int]:
    return [«at * at¦at ** 2» for at in range(min(n * 100, 5000))]
"""
SCRIPT = """import { toast } from "toaster";
class Money { #pence; constructor(pence) { this.#pence = pence; } pounds() { return this.#pence / 100; } }
export function reply() { return new Response("ok", { status: «200¦404» }); }
export function body() { return new Response("«a¦b»"); }
export function sameReply() { return new Response("a", { headers: «{ a: "1", b: "2" }¦{ b: "2", a: "1" }» }); }
export function headers() { return { sent: new Headers({ accept: "«text/html¦*/*»" }) }; }
export function link() { return [new URL("http://localhost/«a¦b»")]; }
export function file() { return new Blob(["«a¦b»"]); }
export function bytes() { return new Uint8Array(9000).fill(«1¦2», 8000); }
export function money() { return new Intl.NumberFormat("en", { style: "currency", currency: "«GBP¦USD»" }); }
export function prices() { return [Promise.resolve(«1¦2»)]; }
export function samePrices() { return [«Promise.resolve(1)¦(async () => 1)()»]; }
export function* weeks() { for (let week = 1; week «<=¦<» 52; week++) yield week; }
export function parse() { throw new Error("bad"«, { cause: new RangeError("why") }¦»); }
export function backOff() { return new Promise((done) => setTimeout(done, «10¦5000»)); }
export async function guarded() { setTimeout(() => {}, «10¦5000»); return 1; }
/** @param {Record<string, number>} sold */
export function ranking(sold) {
  return Object.fromEntries(Object.entries(sold).sort((a, b) => «b[1] - a[1]¦a[1] - b[1]»));
}
/** @param {string} name */
export function fixedKeys(name) { return «{ name, size: 1 }¦{ size: 1, name }»; }
export function* endless() { for (let n = 0; ; n++) yield Math.min(n, «5000¦5001»); }
export function weak() { return new WeakMap([[Money, «1¦2»]]); }
export function wallet() { return [new Money(«1¦2»)]; }
export function sameWallet() { return [new Money(«2¦1 + 1»)]; }
export function scalers() { const factor = «2¦3»; return [(n) => n * factor]; }
export function sameScalers() { const factor = «2¦1 + 1»; return [(n) => n * factor]; }
export function warn() { const text = "«a¦b»"; toast(text); return true; }
export function sameWarning() { toast("a"); return true; }
export function silent() { globalThis.warned = «1¦2»; }
"""


def sides_of(text):
    return [re.sub("«(.*?)¦(.*?)»", side, text) for side in (r"\1", r"\2")]


def compare(folder, name, text, others):
    for side, source in zip(("base", "pr"), sides_of(text), strict=True):
        write(folder / side, {name: source, "behaviordiff.config.yml": CONFIG} | others)
    behaviordiff("functions", "--base", "base", "--pr", "pr", cwd=folder)
    report = report_in(folder / "behaviordiff-out")
    found = {finding["symbol"]: finding for finding in report["findings"]}
    return found, {one["name"]: one["notTested"] for one in report["exports"] if one["notTested"]}


def statuses(folder, words):
    return [subprocess.run(words, cwd=folder / side, capture_output=True).returncode for side in ("base", "pr")]


def hidden(what):
    return f"part of its result cannot be compared ({what})"


@pytest.mark.slow
def test_python(tmp_path):
    found, listed = compare(tmp_path, "shop.py", PYTHON, {})
    returned = [
        "VAT",
        "retries",
        "ranking",
        "podium",
        "prices",
        "weeks",
        "checksum",
        "sheet",
        "view",
        "match",
        "receipt",
    ]
    rules = dict.fromkeys(returned, "returned") | {"fee": "raised", "parse": "raised", "back_off": "slept"}
    assert {name: one["rule"] for name, one in found.items()} == rules
    assert (found["fee"]["kind"], found["fee"]["witness"]["steps"]) == ("regression", ["fee(weight=0)"])
    assert (found["back_off"]["before"], found["back_off"]["after"]) == ("waits 0.01 s", "waits 10 s")
    assert listed == {
        "endless": hidden("an iterator with over 1,000 items"),
        "wallet": hidden("the private state of a _Money"),
        "scalers": hidden("a function"),
    }
    for name in ("fee", "ranking", "podium", "parse"):
        assert statuses(tmp_path, [sys.executable, "-Bc", found[name]["witness"]["code"]]) == [0, 1]
    assert "still diverge" in behaviordiff("replay", found["podium"]["id"], cwd=tmp_path).stdout


@pytest.mark.slow
def test_javascript(tmp_path):
    package = '{"name": "shop", "type": "module", "exports": "./index.js", "dependencies": {"toaster": "file:toaster"}}'
    others = {"package.json": package, "toaster/index.js": "exports.toast = () => {};"}
    others["toaster/package.json"] = '{"name": "toaster", "version": "1.0.0"}'
    found, listed = compare(tmp_path, "index.js", SCRIPT, others)
    returned = ["reply", "body", "headers", "link", "file", "bytes", "money", "prices", "weeks", "ranking"]
    rules = dict.fromkeys(returned, "returned") | {"parse": "raised", "backOff": "slept"}
    assert {name: one["rule"] for name, one in found.items()} == rules
    assert found["reply"]["after"] == "returns a value whose status is 404"
    assert listed == {
        "endless": hidden("an iterator with over 1,000 items"),
        "weak": hidden("the inside of a WeakMap"),
        "wallet": hidden("the private state of an object"),
        "scalers": hidden("a function"),
        "warn": "its changed code calls toast, and what that does inside another package is not compared",
        "silent": "it returns nothing, and changes nothing that can be seen",
    }
    for side in ("base", "pr"):
        shutil.copytree(tmp_path / side / "toaster", tmp_path / side / "node_modules/toaster")
    for name in ("reply", "ranking", "parse"):
        assert statuses(tmp_path, ["node", "--input-type=module", "-e", found[name]["witness"]["code"]]) == [0, 1]
