"""The speech in subtitles, joined across cues, with a paragraph for each speaker's turn.

pysubs2 reads SubStation files. It would take WebVTT's comments and cue names for speech, and drop
a number that ends a SubRip file, so the cues of those two formats are found here.
"""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from fastrnn.base.extras import require
from fastrnn.io.office.guards import MIB, Unreadable

MAX_LENGTH = 32 * MIB
_LONG_PAUSE = 5.0  # seconds
_TIME = r"(\d{1,4}(?: ?[:,.] ?\d{1,4}){1,3})"
_TIMING = re.compile(rf"(?m)^[ \t\ufeff]*{_TIME}[ \t]*(?:-+ ?>|→)[ \t]*{_TIME}.*")
_COMMENT = re.compile(r"\n\n(?:NOTE|STYLE|REGION)(?!\S).*(?:\n.+)*")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?[ \t]+([^<>]*)>")
_NEW_TURN = re.compile(r"(?:[-–—](?![-\d])|>>+)\s*")
_NAME = re.compile(r"([A-Z][\w.'’-]{0,30}(?: [A-Z\d][\w.'’-]{0,30}){0,3}):(?:\s+|$)")
_SOUND = re.compile(r"\[[^\[\]]*\]\s*|\([^()]*\)(?:$|\s+(?=[A-Z]))|[♪♫\s]+$")
_FINISHED = re.compile(r"[.?!][\"'”’)]*$")


class _Cue(NamedTuple):
    start: float  # seconds
    end: float
    text: str  # with tags, and with line ends
    speaker: str = ""


def read_paragraphs(text: str, kind: str) -> list[str]:
    """The paragraphs of a file of the kind "srt", "vtt" or "ass"."""
    if len(text) > MAX_LENGTH:
        raise Unreadable(f"a subtitle file may have {MAX_LENGTH // MIB} MiB of text; divide it")
    text = re.sub(r"\r{0,2}\n|\r", "\n", text)
    cues = _substation_cues(text) if kind == "ass" else list(_cues(text))
    if not cues and text.strip() and not text.lstrip().startswith(("WEBVTT", "[Script Info]")):
        raise Unreadable(f"it has no timed cues, so it is not an .{kind} file")
    # "Note:" is a speaker's name only in a transcript that names most of its speakers so.
    has_names = sum(bool(_NAME.match(cue.text.lstrip())) for cue in cues) > max(0.7 * len(cues), 1)
    transcript, previous, last_line = _Transcript(has_names), _Cue(0, 0, ""), ""
    for cue in cues:
        marked = _VOICE.sub(lambda voice: f"\n\0{voice[1]}\0", cue.text.replace("\0", " "))
        lines = [*filter(None, map(str.strip, unescape(_TAG.sub("", marked)).split("\n")))]
        # Rolling captions show each line again: above the next one, and alone for an instant.
        pause, is_instant = cue.start - previous.end, cue.end - cue.start < 0.05
        if lines[:1] == [last_line] and pause < 0.05 and (len(lines) > 1 or is_instant):
            del lines[0]
        if pause > _LONG_PAUSE and lines and lines[0][0].isupper():
            transcript.end_paragraph()
        transcript.set_speaker(cue.speaker)
        for line in lines:
            transcript.add(line)
            last_line = line.rpartition("\0")[2]
        previous = cue
    transcript.end_paragraph()
    return transcript.paragraphs


def _cues(text: str) -> Iterator[_Cue]:
    """The cues of a SubRip or WebVTT file."""
    is_vtt = text.lstrip().startswith("WEBVTT")
    _, *fields = _TIMING.split(_COMMENT.sub("", text) if is_vtt else text)
    for first in range(0, len(fields), 3):
        start, end, body = fields[first : first + 3]
        # The line above the next cue's times is that cue's number, or in WebVTT its name.
        rest, _, label = body.removesuffix("\n").rpartition("\n")
        is_label = label.strip("\ufeff \t").isdigit() or (is_vtt and rest.endswith("\n"))
        is_last = first + 3 == len(fields)
        yield _Cue(_seconds(start), _seconds(end), rest if is_label and not is_last else body)


def _seconds(time: str) -> float:
    clock, _, fraction = time.replace(" ", "").replace(",", ".").partition(".")
    whole = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    return whole + float("0." + re.sub(r"\D", "", fraction))


def _substation_cues(text: str) -> list[_Cue]:
    """The cues in the order of time. A line that is drawn in several layers counts once."""
    events = require("pysubs2", "documents").SSAFile.from_string(text, format_="ass")
    cues = (
        _Cue(event.start / 1000, event.end / 1000, event.plaintext, event.name)
        for event in events
        if not event.is_comment and not re.search(r"\\p[1-9]", event.text)  # \p1 starts a drawing
    )
    return sorted(dict.fromkeys(cues), key=lambda cue: cue.start)


class _Transcript:
    """Joins lines into paragraphs. A speaker's name or a sound, such as "[music]", stands alone."""

    def __init__(self, has_names: bool) -> None:
        self.paragraphs: list[str] = []
        self._has_names, self._speaker = has_names, ""
        self._lines: list[str] = []
        self._sounds: list[str] = []  # These wait for the end of the sentence that they interrupt.

    def add(self, line: str) -> None:
        """Add a line, which may start with a WebVTT voice between NUL characters."""
        if line.startswith("\0"):
            _, voice, line = line.split("\0", 2)
            self.set_speaker(voice)
        if turn := _NEW_TURN.match(line := line.strip()):
            self.end_paragraph()
            line = line[turn.end() :]
        if (name := _NAME.match(line)) and (self._has_names or name[1].isupper()):
            if self.set_speaker(name[1]):
                self.paragraphs.append(name[0])
            line = line[name.end() :]
        if sound := _SOUND.match(line):
            self._sounds.append(sound[0])
            line = line[sound.end() :]
        if self._sounds and (not self._lines or _FINISHED.search(self._lines[-1])):
            self.end_paragraph()
        if self._lines and self._lines[-1].endswith(("...", "…")) and line.startswith(("...", "…")):
            # These dots only say that the sentence goes on in the next cue.
            self._lines[-1], line = self._lines[-1].rstrip(".… "), line.lstrip(".… ")
        if line:
            self._lines.append(line)

    def set_speaker(self, speaker: str) -> bool:
        """Start a paragraph if another speaker is named, and say whether one was."""
        if changed := speaker not in ("", self._speaker):
            self.end_paragraph()
            self._speaker = speaker
        return changed

    def end_paragraph(self) -> None:
        self.paragraphs += [" ".join(self._lines), *self._sounds]
        self._lines, self._sounds = [], []
