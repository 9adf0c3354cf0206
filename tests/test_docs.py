"""The manual names what the product has. tests/web/manual checks it as it is served."""

import html
import re
import shlex
from pathlib import Path

import pytest

from anchorlab.cli.commands import COMMANDS
from anchorlab.cli.main import commands_of
from anchorlab.services.base.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}
MANUAL = "\n".join(PAGES.values())


def commands(command, name=""):
    if not hasattr(command, "commands"):
        yield name.strip(), command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def options_of(command):
    return {option for each in command.params for option in [*each.opts, *each.secondary_opts] if option[:2] == "--"}


def text_of(*patterns):
    return "\n".join(path.read_text("utf-8") for pattern in patterns for path in ROOT.glob(pattern))


@pytest.fixture(scope="module")
def command_named():
    modules = {module for module, _ in COMMANDS.values()}
    return {name: command for module in modules for name, command in commands(commands_of(module))}


def test_every_command_option_and_setting_is_in_the_manual(command_named):
    names = [f"ANCHORLAB_{name.upper()}" for name in Settings.model_fields]
    for name, command in command_named.items():
        names += [name, *(option for each in command.params for option in each.opts if option.startswith("--"))]
    assert {name for name in names if name not in MANUAL} == set()


def test_every_example_names_a_command_and_its_own_options(command_named):
    examples = re.findall(r"^(?:\$ )?anchorlab (.+)", MANUAL, re.MULTILINE)
    assert len(examples) > 20
    for example in examples:
        words = shlex.split(example, comments=True)
        command = command_named.get(words[0]) or command_named[" ".join(words[:2])]
        assert {word for word in words if word.startswith("--")} <= options_of(command), example


def test_every_label_in_bold_is_in_the_product():
    templates = html.unescape(text_of("templates/**/*.html"))
    code = text_of("static/js/**/*.js", "app/anchorlab/web/**/*.py", "app/anchorlab/services/**/*.py")
    screens = templates + "\n".join(re.findall(r'"[^"\n]+"|`[^`\n]+`', code))
    computed = [line for line in templates.splitlines() if "{{" in line or "{%" in line]

    def is_on_screen(label):
        """It is written out, or one line of a template puts it together from words in that order."""
        words = re.findall(r"[^\W\d]+", re.sub("“.*”", "", label))
        return label in screens or any(re.search(".*".join(words), line) for line in computed)

    # On these pages, bold also marks figures and examples.
    emphasised = {"README.md", "benchmarks.md", "context.md"}
    labels = {
        (path.name, " ".join(label.split()))
        for path, text in PAGES.items()
        if path.name not in emphasised
        for label in re.findall(r"\*\*([^*]+)\*\*", text)
    }
    assert len(labels) > 80
    missing = sorted(f"{page}: {label}" for page, label in labels if not is_on_screen(label))
    assert not missing, "\n".join(missing)


def test_every_picture_is_shown():
    assert [path.name for path in (ROOT / "docs" / "images").iterdir() if f"images/{path.name})" not in MANUAL] == []


def test_the_pages_that_other_files_name_exist():
    text = text_of("*.md", "*/README.md", "*.yml", "app/**/*.py", "app/**/*.toml")
    assert [
        name for name in set(re.findall(r"\bdocs/[\w/.-]+\.(?:md|json|png)", text)) if not (ROOT / name).exists()
    ] == []
    links = [(path, link) for path, text in PAGES.items() for link in re.findall(r"\]\((?!https:)([^)#]+)", text)]
    assert [link for path, link in links if not (path.parent / link).exists()] == []
