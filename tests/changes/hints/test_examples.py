"""The values and files that the project's tests suggest."""

from behaviordiff.changes.hints.examples import find_edited_examples, find_sample_files
from behaviordiff.changes.project import Project


def test_the_inputs_that_a_diff_takes_out_of_a_test_are_suggested():
    old = b"""import { convert } from './convert';
        it('converts', () => { expect(convert('12')).toEqual('c'); expect(convert('4254076641128322393')).toEqual('x');
        signIn({ password: 'Zx81kQp02LmVa93TtYb7' }) })"""
    new = b"it('converts well', () => { expect(convert('12')).toEqual('c'); })"
    versions = {"convert.test.ts": (old, new), "convert.ts": (b"f('old')", b"f('new')")}
    assert find_edited_examples(versions) == ["4254076641128322393"]


def test_only_fixtures_without_a_secret_are_uploaded():
    files = {
        "tests/fixtures/orders.csv": "id\n1",
        "tests/fixtures/keys.json": '{"apiKey": "Zx81kQp02LmVa93TtYb7"}',
        "examples/package.json": "{}",
        "data/customers.csv": "Ada",
    }
    assert [file.name for file in find_sample_files(Project(list(files), files.get))] == ["orders.csv"]
