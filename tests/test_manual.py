"""The manual is short, its links lead somewhere, and the commands that it names exist."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

from jcas_pipelines.cli.app import app

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MOST_WORDS = 15_000
FENCED = re.compile(r"^```.*?^```$", re.M | re.S)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
OPTIONS = {
    name: {"--help", *(option for each in command.params for option in (*each.opts, *each.secondary_opts))}
    for name, command in get_command(app).commands.items()
}

each_page = pytest.mark.parametrize("page", [*MANUAL, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def code(page):
    """Each line of a fenced block, and each span between backticks."""
    lines = "\n".join(FENCED.findall(page.read_text("utf-8"))).splitlines()
    return lines + [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@each_page
def test_commands_and_their_options_exist(page):
    for text in code(page):
        if call := re.search(r"(?<![\w/.-])jcas ([a-z]+)(.*)", text):
            assert call[1] in OPTIONS, text
            assert set(OPTION.findall(call[2])) <= OPTIONS[call[1]], text
        elif option := OPTION.match(text):
            assert any(option[0] in options for options in OPTIONS.values()), text


def test_every_command_is_in_the_manual():
    named = {name for page in MANUAL for text in code(page) for name in re.findall(r"\bjcas ([a-z]+)", text)}
    assert named >= OPTIONS.keys()


def test_the_manual_is_short():
    assert sum(len(page.read_text("utf-8").split()) for page in MANUAL if page.name != "tables.md") <= MOST_WORDS
