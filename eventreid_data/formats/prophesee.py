"""The text header of Prophesee's RAW and DAT files, read by the rules of their OpenEB library."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError

_MAX_HEADER_BYTES = 1 << 16
# Old files have no "% end", so the header also ends at the first line that is not text.
_HEADER = re.compile(rb"(?:% (?!end\s)[^\x00-\x08\n\x0e-\x1f]*\n)*(?:% end\r?\n)?")

_VGA, _HD = (480, 640), (720, 1280)
_SYSTEMS = {
    **dict.fromkeys((21, 23, 25, 28, 29, 33, 34, 35, 41, 151, 153, 161, 162), ("EVT2", _VGA)),
    **dict.fromkeys((26, 31, 39), ("EVT2", _HD)),
    **dict.fromkeys((30, 46, 48, 49, 50), ("EVT3", _HD)),
    40: ("EVT3", _VGA),
}
"""The encoding and the size of each camera, by its `system_ID`."""
_SENSORS = {
    r"imx6[34]6": _HD,
    r"imx6[34]7": (512, 640),
    r"genx320|gen320": (320, 320),
    r"gen4": _HD,
    r"gen[23]": _VGA,
    r"gen1": (240, 304),
}
_FIRST_LITTLE_ENDIAN_SYSTEM = 55


@dataclass(frozen=True)
class Header:
    """The lines `% key value` at the top of a file, with keys and values in lower case."""

    path: Path
    fields: dict[str, str]
    byte_count: int

    @classmethod
    def read(cls, path: Path) -> "Header":
        with path.open("rb") as file:
            match = _HEADER.match(file.read(_MAX_HEADER_BYTES))
        text = match[0] if match else b""
        pairs = re.findall(r"(?m)^% +(\S+)(.*)$", text.decode("latin-1").lower())
        return cls(path, {key: value.strip() for key, value in pairs}, len(text))

    def number(self, key: str) -> int | None:
        """The whole number in a field, or None if there is no such field."""
        return self._whole(key, self.fields[key]) if key in self.fields else None

    @property
    def encoding(self) -> str | None:
        """Such as "EVT3" or "EVT21". The newest way of saying it wins."""
        if "format" in self.fields:
            return self.fields["format"].split(";")[0].strip().upper().replace(".", "")
        if "evt" in self.fields:
            return "EVT" + self.fields["evt"].removesuffix(".0").replace(".", "")
        return _SYSTEMS[self._system_id][0] if self._system_id in _SYSTEMS else None

    @property
    def stated_size(self) -> tuple[int, int] | None:
        """Height and width, if the header gives them in so many words."""
        sizes = [
            (self._whole("height", each["height"]), self._whole("width", each["width"]))
            for each in (self._format_options, self.fields)
            if "height" in each and "width" in each
        ]
        if "geometry" in self.fields:
            width, _, height = self.fields["geometry"].partition("x")
            sizes.append((self._whole("geometry", height), self._whole("geometry", width)))
        if len(set(sizes)) > 1:
            raise InputError(f"{self.path}: its header gives two different sizes for the sensor")
        return sizes[0] if sizes else None

    @property
    def known_size(self) -> tuple[int, int] | None:
        """The size of the camera or the sensor that the header names."""
        if self._system_id in _SYSTEMS:
            return _SYSTEMS[self._system_id][1]
        generation = self.fields.get("sensor_generation") or self.fields.get("generation")
        for name in (self.fields.get("sensor_name"), self.fields.get("plugin_name")):
            if size := _size_of_sensor(name or ""):
                return size
        return _size_of_sensor(f"gen{generation}")

    @property
    def stated_word_order(self) -> str | None:
        """For EVT2.1: "legacy" if a word's upper half comes first, and otherwise "little"."""
        order = self._format_options.get("endianness") or self.fields.get("endianness")
        if order not in (None, "legacy", "little"):
            raise InputError(f"{self.path}: its header names the unknown word order {order!r}")
        return order

    @property
    def usual_word_order(self) -> str:
        """The order to expect where none is stated. Only Prophesee's older cameras are legacy."""
        system_id = self._system_id
        return "legacy" if system_id and system_id < _FIRST_LITTLE_ENDIAN_SYSTEM else "little"

    @property
    def origin_us(self) -> int:
        """The time that faery takes off every event as it writes."""
        origin_us = self.number("t0") or 0
        if origin_us >= 2**62:
            raise InputError(f"{self.path}: has a damaged header; its t0 lies beyond any clock")
        return origin_us

    @property
    def _format_options(self) -> dict[str, str]:
        return dict(re.findall(r";\s*(\w+)=([^;]*)", self.fields.get("format", "")))

    @property
    def _system_id(self) -> int | None:
        """None for another maker's camera, whose numbers mean something else. -1 if missing."""
        makers = [value for key, value in self.fields.items() if key.endswith("integrator_name")]
        if any(maker != "prophesee" for maker in makers):
            return None
        system_id = self.fields.get("system_id", "")
        return int(system_id) if re.fullmatch(r"[0-9]{1,18}", system_id) else -1

    def _whole(self, key: str, text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,19}", text.strip()):
            raise InputError(f"{self.path}: has a damaged header; its {key} is {text!r}")
        return int(text)


def _size_of_sensor(name: str) -> tuple[int, int] | None:
    return next((size for pattern, size in _SENSORS.items() if re.search(pattern, name)), None)
