"""The manual's examples. `sh` and `python` blocks run; `bash` ones need real data, and parse."""

import re
import shlex
from pathlib import Path

import click
import pytest

from eventreid_cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(block):
    lines = re.findall(r"\beventreid ([a-z].*)", block.replace("\\\n", " "))
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture(scope="module")
def demo(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    said = cli("demo", "-o", folder, "--epochs", 2)
    assert "mAP" in said
    assert "synthetic" in said
    return folder


@pytest.mark.filterwarnings("ignore:.*equally far")
def test_examples_run(cli, demo, tmp_path, monkeypatch):
    (tmp_path / "eventreid-demo").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    ran = 0
    for page in PAGES:
        names = {"__name__": "example"}
        for language, block in blocks(page):
            ran += language in ("sh", "python")
            if language == "python":
                exec(compile(block, page.name, "exec"), names)
            for arguments in commands(block) if language == "sh" else []:
                cli(*arguments)
    assert ran > 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_options_and_links_exist(page):
    context, text = click.Context(main), page.read_text("utf-8")
    for language, block in blocks(page):
        for name, *arguments in commands(block) if language == "bash" else []:
            main.get_command(context, name).make_context(name, arguments)
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()


def test_every_command_and_option_is_in_the_manual():
    context, text = click.Context(main), "".join(page.read_text("utf-8") for page in PAGES)
    missing = []
    for name in main.list_commands(context):
        options = [
            each for each in main.get_command(context, name).params if each.opts[0][0] == "-"
        ]
        missing += [name] * (f"eventreid {name}" not in text)
        missing += [
            each.opts
            for each in options
            if not any(opt in text for opt in (*each.opts, *each.secondary_opts))
        ]
    assert missing == []
