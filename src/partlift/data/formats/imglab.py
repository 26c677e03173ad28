"""Reading dlib's imglab XML."""

from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from partlift.data.dataset import VISIBLE
from partlift.data.documents import attribute, number, record, xml_elements
from partlift.data.formats.drafts import Draft, Export, Page, size_px
from partlift.data.formats.grouping import Point, whole

ROOT = "dataset"
_MARKS = ("difficult", "truncated", "occluded", "ignore")


def read(path: Path) -> Export:
    pages: list[Page] = []
    for image in (element for element in xml_elements(path, 2) if element.tag == "image"):
        with record(path, where := f'image "{image.get("file", len(pages) + 1)}"'):
            size = size_px(number(image, "width", 0), number(image, "height", 0))
            drafts = [_draft(where, box) for box in image.iterfind("box")]
            pages.append(Page(_as_typed(attribute(image, "file")), *size, drafts, ignores_exif=True))
    return Export(path, pages, landmark_order=str)


def _draft(where: str, box: Element) -> Draft:
    parts = [
        Point(_as_typed(attribute(p, "name")), number(p, "x"), number(p, "y"), VISIBLE)
        for p in box.iterfind("part")
    ]
    draft = whole(where, _as_typed(box.findtext("label", "")).strip() or None, parts)
    draft.box = [number(box, name) for name in ("left", "top", "width", "height")]
    draft.extra = {name: 1 for name in _MARKS if box.get(name) == "1"}
    draft.crowd = "ignore" in draft.extra and not parts
    return draft


def _as_typed(name: str) -> str:
    """dlib declares Latin-1 and writes the system's own bytes, which are UTF-8 on Linux and macOS."""
    with suppress(UnicodeError):
        return name.encode("latin-1").decode()
    return name
