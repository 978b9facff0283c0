"""A real Ray cluster of two nodes, on loopback."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from helpers import contents, save_people

from eventreid_data.pipeline.convert import convert
from eventreid_data.pipeline.settings import ConvertSettings, WorkOptions

os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
SMALL = {"num_cpus": 1, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}


def busy_workers():
    busy = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            busy += [process] * process.name().startswith("ray::_call")
    return busy


def test_two_nodes_give_the_same_store_though_a_worker_is_killed(pictures, tmp_path):
    from ray.cluster_utils import Cluster

    settings = ConvertSettings(upsample=64, keep_events=True)
    cluster = Cluster(True, head_node_args=SMALL | {"include_dashboard": False})
    try:
        cluster.add_node(**SMALL)
        with ThreadPoolExecutor() as threads:

            def kill_one():
                deadline = time.monotonic() + 120
                while not list(tmp_path.glob("ray/shards/0*.json")) or not (busy := busy_workers()):
                    assert time.monotonic() < deadline
                    time.sleep(0.01)
                busy[0].kill()

            killing = threads.submit(kill_one)
            on_ray = convert(
                "folder", pictures, tmp_path / "ray", settings, WorkOptions(ray=cluster.address)
            )
            killing.result()
    finally:
        cluster.shutdown()
    alone = convert("folder", pictures, tmp_path / "alone", settings, WorkOptions(workers=1))
    assert contents(on_ray) == contents(alone)


def test_a_local_cluster_reports_bad_input_in_one_line(cli, tmp_path):
    pictures = save_people(tmp_path / "pictures")
    (pictures / "2/cam2/0002.png").write_text("no picture")
    command = ("blur", "folder", pictures, "--workers", 1, "-o")
    assert "0002.png: not an image" in cli(*command, tmp_path / "ray", "--ray", "local", fails=True)
    assert not busy_workers()
