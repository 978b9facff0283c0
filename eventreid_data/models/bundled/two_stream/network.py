"""Two encoders side by side."""

import torch
from torch import Tensor, nn

from ...reid import Output
from ...scaling import IMAGENET_COLOURS


class TwoStream(nn.Module):
    """The embedding is the event encoder's, followed by the colour encoder's."""

    def __init__(self, events: nn.Module, event_width: int, colours: nn.Module, colour_width: int):
        super().__init__()
        self.events, self.colours = events, colours
        self.embedding_width = event_width + colour_width
        # Each stream must name the person alone, or the easier modality would do all the work.
        self.classified_parts = _stripes(events, event_width) + _stripes(colours, colour_width)
        self.colour_statistics = getattr(colours, "colour_statistics", IMAGENET_COLOURS)

    def forward(self, clips: Tensor) -> Output:
        event, colour = (
            each if isinstance(each, Output) else Output(each)
            for each in (self.events(clips[:, :, :-3]), self.colours(clips[:, :, -3:]))
        )
        embedding = torch.cat([event.embedding, colour.embedding], dim=1)
        return Output(embedding, losses=event.losses | colour.losses)


def _stripes(encoder: nn.Module, width: int) -> list[int]:
    """The width of each stripe of an encoder's embedding."""
    count: int = getattr(encoder, "classified_stripes", 1)
    return [width // count] * count
