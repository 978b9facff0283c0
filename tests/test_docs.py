"""The manual: its examples run, its messages are real, and it leaves no option out.

`sh` and `python` blocks run. `bash` ones need real data, and are parsed. In a `console` block, each
command must fail with the error below it.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from eventreid_cli.main import main

ROOT = Path(__file__).parents[1]
GENERATED = [ROOT / "docs/api.md", ROOT / "docs/cli.md"]
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - set(GENERATED))]
RELEASED_EXAMPLES = ROOT / "tests/fixtures/examples-0.1.0.md"


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, block) for language, block in found if language in languages]


def commands(block):
    lines = re.findall(r"\beventreid ([a-z].*)", block.replace("\\\n", " "))
    return [shlex.split(line, comments=True) for line in lines]


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def demo(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    said = cli("demo", "-o", folder, "--epochs", 1)
    assert "mAP" in said
    assert "synthetic" in said
    return folder


def run_python(block, page, names):
    """A block that begins with `# NAME.py` is a file for the reader to save."""
    if file := re.match(r"# (\w+\.py)\n", block):
        Path(file[1]).write_text(block, "utf-8")
    else:
        exec(compile(block, page.name, "exec"), names)


def check_errors(block, cli):
    """The message may be wrapped, and `...` stands for a part that is left out."""
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, _, message = example.partition("\n")
        pattern = ".*".join(map(re.escape, " ".join(message.split()).split("...")))
        said = cli(*commands(command)[0], fails=True)
        assert re.fullmatch(pattern, said), said


@pytest.mark.filterwarnings("ignore:.*equally far")
@each_of([page for page in (*PAGES, RELEASED_EXAMPLES) if blocks(page, "sh", "python", "console")])
def test_examples_run(page, cli, demo, tmp_path, monkeypatch):
    """Each page starts in a folder that holds only the demo, as its reader may."""
    (tmp_path / "eventreid-demo").symlink_to(demo)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, block in blocks(page, "sh", "python", "console"):
        if language == "python":
            run_python(block, page, names)
        elif language == "console":
            check_errors(block, cli)
        else:
            for arguments in commands(block):
                cli(*arguments)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_of([*PAGES, ROOT / "CHANGELOG.md"])
def test_commands_options_and_links_exist(page):
    context = click.Context(main)
    for _, block in blocks(page, "bash"):
        for name, *arguments in commands(block):
            main.get_command(context, name).make_context(name, arguments)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_command_and_option_is_explained_outside_the_reference():
    context, text = click.Context(main), "".join(page.read_text("utf-8") for page in PAGES)
    explained = set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))
    missing = []
    for name in main.list_commands(context):
        if f"eventreid {name}" not in text:
            missing.append(name)
        for each in main.get_command(context, name).params:
            if isinstance(each, click.Option) and not explained & {
                *each.opts,
                *each.secondary_opts,
            }:
                missing.append(f"{name} {each.opts[-1]}")
    assert missing == []


def test_the_reference_is_current():
    """In a process of its own, where no example has registered a model or a source."""
    check = [sys.executable, ROOT / ".ci/reference.py", "--check"]
    result = subprocess.run(check, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_readme_and_the_site_list_every_page():
    readme, site = ((ROOT / name).read_text("utf-8") for name in ("README.md", "mkdocs.yml"))
    for page in (ROOT / "docs").glob("*.md"):
        assert f": {page.name}" in site
        assert f"(docs/{page.name})" in readme or page.name == "index.md"
