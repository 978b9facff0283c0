from .boxes.labelled import LabelledRecording
from .datasets.batches import IdentitySampler
from .datasets.clips import ClipDataset
from .degrade import AverageBlur, LineBlur, LowLight, Occlusion, register_degradation
from .errors import InputError
from .evaluation.comparison import compare
from .evaluation.embedded import embed
from .evaluation.embeddings import Embedder
from .evaluation.protocols import Evaluation, evaluate, evaluate_all
from .evaluation.search import search
from .evaluation.settings import ScoreSettings
from .evaluation.summaries import summarise_splits
from .events.accumulation import accumulate
from .events.windows import Windows
from .export.onnx import export_onnx
from .export.stores import export_store
from .export.yolo import export_yolo
from .formats.contents import Contents
from .formats.options import ReadOptions
from .formats.readers import read_events, stream_events
from .formats.registry import register_format
from .formats.writers import export_recording, write_events
from .identities.identifying import identify
from .identities.labelling import label
from .identities.linking import link
from .identities.sightings import Sighting, write_sightings
from .metrics import Score, cosine_distances, score
from .models.factory import create_model
from .models.registry import register_model
from .models.reid import Output
from .pipeline.convert import convert
from .pipeline.crop import crop
from .pipeline.reaccumulate import reaccumulate
from .pipeline.relabel import relabel
from .pipeline.settings import ConvertSettings, CropSettings, WorkOptions
from .pipeline.simulate import simulate
from .pipeline.simulate_file import simulate_file
from .simulation.sensor import Sensor
from .simulation.simulator import Simulator
from .sources.registry import register_source
from .sources.source import EventSource, Source
from .store.kind import FrameKind
from .store.reader import Store, open_store
from .store.verify import verify
from .tracklets import Split, Tracklet
from .training.fitting import TrainOptions
from .training.loop import train, train_many
from .training.runs import Run, load_run
from .training.settings import TrainSettings
from .training.sharing import share
from .viz.previews import show_store
from .viz.recording_previews import show_recording

__version__: str

__all__ = [
    "AverageBlur",
    "ClipDataset",
    "Contents",
    "ConvertSettings",
    "CropSettings",
    "Embedder",
    "Evaluation",
    "EventSource",
    "FrameKind",
    "IdentitySampler",
    "InputError",
    "LabelledRecording",
    "LineBlur",
    "LowLight",
    "Occlusion",
    "Output",
    "ReadOptions",
    "Run",
    "Score",
    "ScoreSettings",
    "Sensor",
    "Sighting",
    "Simulator",
    "Source",
    "Split",
    "Store",
    "Tracklet",
    "TrainOptions",
    "TrainSettings",
    "Windows",
    "WorkOptions",
    "__version__",
    "accumulate",
    "compare",
    "convert",
    "cosine_distances",
    "create_model",
    "crop",
    "embed",
    "evaluate",
    "evaluate_all",
    "export_onnx",
    "export_recording",
    "export_store",
    "export_yolo",
    "identify",
    "label",
    "link",
    "load_run",
    "open_store",
    "reaccumulate",
    "read_events",
    "register_degradation",
    "register_format",
    "register_model",
    "register_source",
    "relabel",
    "score",
    "search",
    "share",
    "show_recording",
    "show_store",
    "simulate",
    "simulate_file",
    "stream_events",
    "summarise_splits",
    "train",
    "train_many",
    "verify",
    "write_events",
    "write_sightings",
]
