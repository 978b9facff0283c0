"""The HTML report."""

import shutil
from html.parser import HTMLParser

import pytest
from helpers import TINY_TRAINING, save_people

from eventreid_data.evaluation.protocols import evaluate
from eventreid_data.viz.report import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_agrees_with_the_score(cli, run, tmp_path):
    run = shutil.copytree(run, tmp_path / "run")
    cli("evaluate", run, "--report")
    page = Page(run / "report.html")
    images = [facts for tag, facts in page.tags if tag == "img"]
    assert all(each["src"].startswith("data:image/") for each in images)
    assert not {"script", "link", "a"} & {tag for tag, _ in page.tags}
    kinds = {"CMC curves", "t-SNE plot", "Training curve: loss", "Activation maps"}
    assert kinds <= {each["alt"] for each in images}

    tiles = [facts["class"] for tag, facts in page.tags if tag == "figure" and facts]
    firsts = [tiles[place + 1] for place, kind in enumerate(tiles) if kind == "tile query"]
    assert firsts.count("tile right") / len(firsts) == evaluate(run).score.cmc[0]
    assert "already exists" in cli("evaluate", run, "--report", fails=True)


@pytest.mark.filterwarnings("ignore:.*equally far")
def test_names_stay_text_in_the_report(cli, tmp_path):
    names = ["<b>x", '"><script>', "{{7*7}}", "=1+1"]  # a folder's name cannot hold a slash
    save_people(tmp_path / "pictures", [*names, "a", "b"], cameras=("<i>1", "a_b%"))
    cli(
        "convert",
        "folder",
        tmp_path / "pictures",
        "-o",
        tmp_path / "store",
        "--test-people",
        ",".join(names),
    )
    cli(
        "train",
        tmp_path / "store",
        "-o",
        tmp_path / "run",
        *TINY_TRAINING,
        "--epochs",
        0,
        "--model",
        "resnet18",
    )
    write_report([evaluate(tmp_path / "run")], tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert not {"b", "i", "script"} & {tag for tag, _ in page.tags}
    assert all(name in page.text for name in (*names, "<i>1", "a_b%"))


def test_a_report_of_seeds_has_their_mean_and_the_validation_curve(cli, store, tmp_path):
    brief = ("--model", "spike-lite", "--epochs", 2, "--epoch-steps", 1, "--seed", "0,1")
    cli("train", store, "-o", tmp_path, *brief, "--validation-people", 2, "--eval-every", 1)
    cli("evaluate", tmp_path, "--report")
    page = Page(tmp_path / "report.html")
    assert "mean ± deviation over 2 seeds" in page.text
    assert "Training curve: validation mAP (%)" in {facts.get("alt") for _, facts in page.tags}
