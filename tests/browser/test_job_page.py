"""The page of a job. The jobs are built; the outage is a real recording."""

import re

import pytest
import scenes
from ranks import Rank, others
from selenium.webdriver import Keys
from tool import FIXTURES, run

OUTAGE = FIXTURES / "storage-nvme-cut.dat"
SCENES = {"killed": scenes.killed, "hung": scenes.hung, "slow": scenes.slow_pair}


@pytest.fixture(scope="session")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    inputs = {name: scenes.saved(folder / name, scene()) for name, scene in SCENES.items()}
    for name, source in (inputs | {"outage": OUTAGE}).items():
        run("report", source, "--html", folder / f"{name}.html")
    return folder


@pytest.fixture
def show(page, pages):
    def load(name, **window):
        page.path = pages / f"{name}.html"
        page.load(**window)

    return load


@pytest.mark.parametrize("width, height, dark", [(1200, 700, False), (380, 640, True)])
@pytest.mark.parametrize(
    "name, culprit",
    [
        ("killed", "process-died: rank 13 on n1"),
        ("hung", "hang: rank 13 on n1"),
        ("slow", "slow-peer: ranks 617-618"),
        ("outage", "connection-lost: peer 198.51.100.2:4420, on rxe_c"),
    ],
)
def test_the_culprit_is_on_the_first_screen(page, show, name, culprit, width, height, dark):
    show(name, width=width, height=height, dark=dark)
    assert page.texts("#culprit div") == [culprit]
    assert page.is_on_screen("#culprit") and page.is_on_screen(".finding h2 + p")
    assert page.js("return document.documentElement.scrollWidth") <= width


def test_a_finding_leads_to_each_of_its_places(page, show):
    show("killed")
    places = {
        "Graph": "#waits h2",
        "Its story": "#story",
        "Timeline": "#incidents h2",
        "Map": "#map h2",
        "Ranks": "#table-ranks h2",
        "Queue pairs": "#table-qps h2",
    }
    assert page.texts(".places button") == list(places)
    for label, place in places.items():
        page.js("panel.close(); scrollTo(0, 0)")
        page.press(label, ".finding")
        assert page.is_on_screen(place), label
    assert page.column("ranks", "Rank") == ["13"] and page.column("qps", "Rank") == ["13", "13"]
    page.press("Show all rows", "#table-ranks")
    assert page.column("ranks", "Rank")[:3] == ["13", "0", "1"]


def test_the_graph_marks_its_root_and_opens_its_groups(page, show):
    show("hung")
    assert page.texts(".graph .root text") == ["Root: rank 13", "n1"]
    assert page.texts(".graph .node text")[:2] == ["rank 12", "sent 1 untaken message"]
    assert len(page.all(".graph path.proven")) == 1
    hidden = "return [...document.querySelectorAll('.graph .group')].reduce("
    hidden += "(sum, group) => sum + parseInt(group.textContent), 0)"
    for shown in 4, 10:
        assert len(page.all(".graph .node")) == shown and page.js(hidden) == 31 - shown
        page.one(".graph .group text").click()
    page.one(".graph .root text").click()
    assert page.one("#story").text.startswith("Rank 13 on n1, process 113")


def test_a_cycle_has_no_root_and_a_missing_rank_is_only_a_suspect(page, tmp_path):
    page.open(scenes.saved(tmp_path / "cycle", scenes.in_a_cycle()))
    assert (
        "Root" not in page.one(".graph").text
        and "rank 0 waits for rank 4" in page.texts("#waits p")[0]
    )
    assert page.js("return trafficMap.marks.length") == 0
    page.open(scenes.saved(tmp_path / "missing", others(scenes.hung(), 13)))
    assert page.texts(".graph .root text") == ["Suspect: rank 13", "no recording"]
    assert (page.column("ranks", "Rank")[0], page.column("ranks", "End")[0]) == (
        "13",
        "no recording",
    )


def test_the_map_shows_a_slow_pair_at_every_zoom(page, show):
    show("slow")
    assert page.texts("#measures [aria-pressed=true]") == ["Latency"]
    assert page.texts("#pairs button")[:2] == ["rank 617 → rank 618", "rank 618 → rank 617"]
    page.js("byId('map').scrollIntoView()")
    tips = []
    for _ in range(4):
        x, y = page.js("return [trafficMap.x(618.5), trafficMap.y(617.5)]")
        page.point_at("map-canvas", x, y).perform()
        tips.append(page.one("#tip").text)
        page.point_at("map-canvas", x, y).click().perform()
    assert all("about 12.2 ms" in tip.replace("\xa0", " ") for tip in tips)
    assert tips[0].startswith("From ranks 608-623 on n76 to n77\n")
    assert tips[-1].startswith("From rank 617 on n77\nto rank 618 on n77\n")
    page.press("Show all", "#map")
    assert page.js("return trafficMap.rows.length") == 1000


def test_the_groups_of_the_map_keep_to_hosts_and_lose_no_bytes(page, tmp_path):
    job = scenes.slow_pair(60, pair=None, host_of=lambda rank: rank // 6)
    page.open(scenes.saved(tmp_path / "job", job))
    for span, starts in (1, [0, 1, 2, 3]), (4, [0, 4, 6, 10]), (8, [0, 12, 24, 36]):
        grid = page.js("return gridFor(arguments[0])", span)
        assert grid["starts"][:4] == starts
        assert sum(cell["bytes"] for cell in grid["cells"]) == 120 * 64_000
    assert not page.one("#culprit").is_displayed() and not page.all(".graph, .blamed")
    assert not page.one("#incidents").is_displayed()


def test_the_timeline_has_deaths_in_their_order_and_an_outage_with_its_length(page, show):
    show("killed")
    rows = page.one("#incident-timeline").get_attribute("aria-label").split("; ")
    assert [row.rsplit(", at ")[0] for row in rows] == [
        "process-died: rank 13 on n1",
        "rank 13 on n1: killed by SIGKILL (signal 9)",
        "2 ranks: killed by SIGABRT (signal 6)",
        "29 ranks: killed by SIGTERM (signal 15), when told to stop",
    ]
    show("outage")
    page.press("Timeline", ".finding")
    page.point_at("incident-timeline", 600, 46).perform()
    assert "11.1 s from 82.253640" in page.one("#tip").text.replace("\xa0", " ")
    page.point_at("incident-timeline", 600, 46).click().perform()
    assert page.is_on_screen(".finding h2")
    page.press("Connections", ".finding")
    assert page.column("connections", "Outcome") == ["lost", "lost"]
    page.press("Its story", ".finding")
    assert page.one("#story").text.endswith("(lost).")


def test_tables_sort_by_value_filter_and_grow(page, show):
    show("slow")
    page.press("Rank", "#table-ranks")
    page.press("Show more", "#table-ranks")
    assert page.column("ranks", "Rank") == [str(rank) for rank in range(110)]
    page.press("Rank", "#table-ranks")
    assert page.column("ranks", "Rank")[:2] == ["999", "998"]
    page.press("Median latency", "#table-qps")
    assert page.column("qps", "Median latency")[:3] == ["12.2 ms", "12.2 ms", "12 µs"]
    page.one("#table-ranks input").send_keys("n124")
    assert page.column("ranks", "Rank") == [str(rank) for rank in range(999, 991, -1)]
    page.one("#table-ranks input").send_keys(Keys.BACKSPACE * 4, "61")
    assert page.column("ranks", "Rank") == ["61"]


def test_of_two_jobs_in_a_folder_only_one_has_its_rank_blamed(page, tmp_path):
    healthy = [Rank(rank, 16, job=8, host_of=lambda rank: 100) for rank in range(16)]
    for rank in healthy:
        rank.at(5).exits()
    page.open(scenes.saved(tmp_path / "jobs", healthy + scenes.killed()))
    assert page.texts("#table-ranks .blamed td")[:3] == ["13", "7", "n1"]
    assert len(page.all("#table-ranks .blamed")) == 1


def test_a_dead_rank_with_no_recording_is_named_beside_its_victims(page, tmp_path):
    page.open(scenes.saved(tmp_path / "job", others(scenes.killed(), 13)))
    assert page.texts("#culprit strong")[-1] == "rank 13"
    assert "13" in page.column("ranks", "Rank")[:3]


def test_long_names_of_hosts_keep_what_tells_them_apart(page, tmp_path):
    folder = scenes.saved(tmp_path / "job", scenes.hung())
    for path in folder.iterdir():
        path.write_text(
            re.sub(r" host=n(\d)", r" host=cluster-west-gpu0\1.example", path.read_text())
        )
    page.open(folder)
    assert page.js("return shortHost(processes[31].host)") == "…gpu03"


def test_the_name_of_a_host_stays_text(page, tmp_path):
    folder = scenes.saved(tmp_path / "job", scenes.hung())
    for path in folder.iterdir():
        path.write_text(path.read_text().replace("host=n1 ", "host=</script><b>x "))
    page.open(folder)
    assert page.column("ranks", "Host")[0] == page.texts(".graph .root text")[1] == "</script><b>x"
    assert not page.all("b")
