"""Video files, through PyAV."""

from partlift.data.video.reader import (
    SUFFIXES,
    Frame,
    Video,
    frame_count,
    frames,
    is_animation,
    is_video_name,
)
from partlift.data.video.writer import Writer, writing

__all__ = [
    "SUFFIXES",
    "Frame",
    "Video",
    "Writer",
    "frame_count",
    "frames",
    "is_animation",
    "is_video_name",
    "writing",
]
