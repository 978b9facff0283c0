from pathlib import Path
from typing import Any

import click
import cloup

from . import _box_options as box_options
from . import _frame_options as frame_options
from . import _options as options
from . import _recording_options as recording_options
from . import _store_options as store_options
from ._summary import build_and_report

_DETECTION = ("confidence", "video", "homography")


@cloup.command()
@click.argument("recording", metavar="RECORDING_OR_MANIFEST", type=options.PATH)
@options.output("The store, a folder.")
@box_options.boxes
@cloup.option("--detect", metavar="WEIGHTS", help="Find the boxes with this YOLO model.")
@cloup.option("--confidence", default=0.25, help="The least that a detection may have.")
@cloup.option("--video", type=options.PATH, help="Detect in this synchronised video.")
@cloup.option("--homography", type=options.PATH, help="Nine numbers: video to sensor pixels.")
@options.device
@cloup.option("--camera", default="1", help="The recording's camera.")
@cloup.option("--pad", default=0.0, help="Add this fraction of a box on each side.")
@cloup.option("--max-gap-ms", default=1000.0, help="Split a track at longer gaps.")
@cloup.option("--min-ms", default=0.0, help="Drop shorter tracklets.")
@cloup.option("--hot-pixels", is_flag=True, help="Remove hot pixels.")
@cloup.option("--denoise-ms", type=float, help="Remove events with no neighbour this recently.")
@recording_options.recording
@frame_options.size
@frame_options.windows
@store_options.store_contents
@store_options.running
def crop(
    recording: Path, output: Path, boxes: Path | None, detect: str | None, **values: Any
) -> None:
    """Cut people out of real recordings, into a store.

    Give a recording with --boxes or --detect, or a CSV manifest of many recordings.
    """
    from eventreid_data.boxes.manifest import LabelledRecording, read_manifest
    from eventreid_data.pipeline.crop import crop
    from eventreid_data.pipeline.settings import CropSettings
    from eventreid_data.tracklets import parse_id

    sensor, timing = (
        recording_options.take_recording(values),
        options.take(values, "fps", "offset_ms"),
    )
    detection, device = options.take(values, *_DETECTION), values.pop("device")
    camera, run = parse_id(values.pop("camera")), store_options.take_work_options(values)
    settings = CropSettings(windows=frame_options.take_windows(values), **values)
    if detect:
        from dataclasses import replace

        from eventreid_data.formats.readers import stream_events
        from eventreid_data.pipeline import detect as detecting

        options.refuse_given(["boxes"], "and --detect exclude each other")
        folder = output.resolve().with_name(f"{output.resolve().name}-detections")
        how = detecting.DetectSettings(detect, **detection, **timing)
        stream = stream_events(recording, *sensor.values())
        boxes = detecting.detect(stream, folder, how, device, run.overwrite, progress=True)
        click.echo(f"{'boxes':<13}{boxes}; check them in {detecting.OVERLAY} beside it")
        timing, settings = {}, replace(settings, trim=settings.trim or bool(how.video))
    else:
        options.refuse_given(_DETECTION, "needs --detect")
    if not boxes and recording.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise click.UsageError("give --boxes or --detect")
    recordings = (
        LabelledRecording(recording, boxes, camera, **timing, **sensor)
        if boxes
        else read_manifest(recording, **timing, **sensor)
    )
    build_and_report(lambda: crop(recordings, output, settings, run))
