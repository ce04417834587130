"""The links of the Markdown files lead somewhere, and the README's index has every page."""

import re

import pytest

from tool import ROOT, run

PAGES = sorted(ROOT.glob("docs/**/*.md"))
FILES = sorted([*ROOT.glob("*.md"), *ROOT.glob("tests/**/README.md"), *PAGES])


def prose(path):
    return re.sub(r"^ *```.*?^ *```", "", path.read_text(), flags=re.M | re.S)


def relative_links(text):
    targets = re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`\n]*`", "", text))
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def anchors(path):
    """As GitHub makes them from the headings."""
    found = set()
    for heading in re.findall(r"^#+ +(.*)", prose(path), re.M):
        words = re.sub(r"\]\(.*?\)", "", heading).strip().lower()
        name = re.sub(r"[^\w -]", "", words).replace(" ", "-")
        names = [name, *(f"{name}-{repeat}" for repeat in range(1, len(found) + 1))]
        found.add(next(name for name in names if name not in found))
    return found


def resolves(path, link):
    name, _, anchor = link.partition("#")
    target = path.parent / name if name else path
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_resolve(path):
    assert [link for link in relative_links(prose(path)) if not resolves(path, link)] == []


@pytest.mark.parametrize("group", sorted({page.parent.name for page in PAGES}))
def test_the_readme_lists_every_page_in_its_group(group):
    section = prose(ROOT / "README.md").partition(f"### {group.title()}\n")[2].partition("\n#")[0]
    listed = {ROOT / link for link in relative_links(section)}
    assert {page for page in PAGES if page.parent.name == group} - listed == set()


def test_the_page_on_report_has_every_option_and_default():
    page = (ROOT / "docs" / "reference" / "report.md").read_text()
    usage = run("report", "--help").stdout
    for option in re.findall(r"^ {6}(--[a-z-]+)", usage, re.M):
        assert f"| `{option}" in page
    for option, number, unit in re.findall(r"^ {6}(--\S+) .*\((\d+)(\w*)\)$", usage, re.M):
        assert f"| `{option}` | {f'{number} {unit}'.strip()} |" in page
