"""Text in any script, set in whichever installed font has its letters."""

import os
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from partlift.arrays import Array

_FONT_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    os.environ.get("WINDIR", "C:/Windows") + "/Fonts",
)
_STYLED = ("lastresort", "emoji", "italic", "oblique", "serif", "mono", "light", "thin", "condensed", "bold")
_NO_LETTER = "\U0010ffff"  # No font has it, so it shows what a font draws for a letter that it lacks.


def line(words: tuple[str, ...], size_px: int) -> Array:
    """The ink (height, width) uint8 of `words` set side by side. Each may be in a script of its own.

    A word that no installed font can set is spelled in escapes (`\\u8eca`), which still tell names apart.
    """
    gap = np.zeros((_line_height(size_px), max(size_px // 2, 1)), np.uint8)
    return np.hstack([gap, *chain.from_iterable((_word(word, size_px), gap) for word in words)])


def _line_height(size_px: int) -> int:
    return round(1.45 * size_px)


@lru_cache(maxsize=1024)
def _word(word: str, size_px: int) -> Array:
    text, path = _setting(" ".join(word.split()))
    font = _font(path, size_px)
    ink = Image.new("L", (int(font.getlength(text)) + 1, _line_height(size_px)))
    ImageDraw.Draw(ink).text((0, round(1.08 * size_px)), text, fill=255, font=font, anchor="ls")
    return np.asarray(ink)


@lru_cache(maxsize=1024)
def _setting(text: str) -> tuple[str, Path | None]:
    """What to write for `text`, and the font's file: None for Pillow's own."""
    if _has_letters(None, text):
        return text, None
    for path in _installed():
        if _has_letters(path, text):
            return text, path
    return text.encode("ascii", "backslashreplace").decode(), None


def _has_letters(path: Path | None, text: str) -> bool:
    try:
        font = _font(path, 16)
        missing = bytes(font.getmask(_NO_LETTER))
        return all(bytes(font.getmask(letter)) != missing for letter in set(text) - {" "})
    except OSError:  # A damaged font, or one of bitmaps in other sizes.
        return False


@lru_cache(maxsize=32)
def _font(path: Path | None, size_px: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size_px) if path is None else ImageFont.truetype(path, size_px)


@cache
def _installed() -> list[Path]:
    """The system's fonts, the plainest first."""
    folders = (Path(os.path.expanduser(folder)) for folder in _FONT_FOLDERS)  # noqa: PTH111 (never raises)
    paths = (path for folder in folders for path in folder.rglob("*.[oOtT][tT][fFcC]"))
    return sorted(paths, key=lambda path: ([style in path.name.lower() for style in _STYLED], path))
