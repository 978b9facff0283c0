"""Two encoders side by side."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...reid import Output
from ...scaling import IMAGENET_COLOURS


class TwoStream(nn.Module):
    """The embedding is the event encoder's, followed by the colour encoder's."""

    def __init__(self, events: nn.Module, event_width: int, colours: nn.Module, colour_width: int):
        super().__init__()
        self.events, self.colours = events, colours
        self.event_norm = nn.BatchNorm1d(event_width, affine=False)
        self.colour_norm = nn.BatchNorm1d(colour_width, affine=False)
        self.embedding_width = event_width + colour_width
        self.colour_statistics = getattr(colours, "colour_statistics", IMAGENET_COLOURS)

    def forward(self, clips: Tensor) -> Output:
        event, colour = (
            each if isinstance(each, Output) else Output(each)
            for each in (self.events(clips[:, :, :-3]), self.colours(clips[:, :, -3:]))
        )
        from_events = self.event_norm(event.embedding)
        from_colours = self.colour_norm(colour.embedding)
        # Each half must also tell people apart alone, or the easier modality would do all the work.
        alone = [
            F.pad(from_events, (0, from_colours.shape[1])),
            F.pad(from_colours, (from_events.shape[1], 0)),
        ]
        embedding = torch.cat([from_events, from_colours], dim=1)
        return Output(embedding, [torch.stack(alone)], losses=event.losses | colour.losses)
