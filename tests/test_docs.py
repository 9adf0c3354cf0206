import re
from pathlib import Path

import pytest
from typer.main import get_command

from anchorlab.cli.main import app
from anchorlab.services.base.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def commands(command, name=""):
    if not hasattr(command, "commands"):
        yield name.strip(), command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def test_every_command_option_and_setting_is_in_the_manual():
    names = [f"ANCHORLAB_{name.upper()}" for name in Settings.model_fields]
    for name, command in commands(get_command(app)):
        names += [name, *(option for each in command.params for option in each.opts if option.startswith("--"))]
    assert {name for name in names if name not in MANUAL} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_page_is_listed_and_its_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert page.name == "README.md" or f"({page.relative_to(ROOT)})" in (ROOT / "README.md").read_text("utf-8")
