"""All that an earlier release offered still holds. compatibility.md says what that is."""

import interface
import pytest
from tool import ROOT

RELEASES = sorted((ROOT / "tests" / "releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def frozen(release, kinds):
    lines = (release / "interface.txt").read_text().splitlines()
    facts = {line for line in lines if line.split()[0] in kinds}
    assert {fact.split()[0] for fact in facts} == set(kinds)
    return facts


def retyped(before, now):
    """JSON keys that were there before, and have a type that they did not have."""
    keys = {fact.split()[1] for fact in before if fact.startswith("json ")}
    return {fact for fact in now - before if fact.split()[1] in keys}


@each_release
@pytest.mark.parametrize("survey", interface.SURVEYS, ids=lambda survey: survey.__name__)
def test_the_program_keeps(release, survey):
    before, now = frozen(release, interface.SURVEYS[survey]), set(survey(release))
    assert not sorted(before - now)
    assert not retyped(before, now)


@each_release
def test_the_headers_keep_their_names(release):
    now = set(interface.header_names(ROOT / "include"))
    assert not sorted(frozen(release, interface.HEADER_KINDS) - now)


def test_a_second_type_is_a_change_and_a_new_key_is_none():
    before = set(interface.keys_of([{"key": "0x1"}], "list"))
    assert not retyped(before, set(interface.keys_of([{"key": "0x1", "rank": 2}], "list")))
    assert retyped(before, set(interface.keys_of([{"key": "0x1"}, {"key": 1}], "list")))
