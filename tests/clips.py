"""Videos made with the FFmpeg that photoclass itself reads them with."""

import io
import struct
from pathlib import Path

import av
import numpy as np
from PIL import Image

from tests.pictures import jpeg

RATE = 5
# The muxer and the codec for each suffix.
FORMATS = {
    "mp4": ("mp4", "libx264"),
    "mov": ("mov", "libx265"),
    "m4v": ("ipod", "libx264"),
    "3gp": ("3gp", "mpeg4"),
    "avi": ("avi", "mpeg4"),
    "mts": ("mpegts", "libx264"),
    "m2t": ("mpegts", "mpeg2video"),
    "mpg": ("mpeg", "mpeg2video"),
    "mkv": ("matroska", "libx264"),
    "webm": ("webm", "libvpx"),
    "wmv": ("asf", "wmv2"),
}
_OPTIONS = {
    "libx264": {"sc_threshold": "0"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none:frame-threads=1"},
}
APPLE_ID, APPLE_DATE = "com.apple.quicktime.content.identifier", "com.apple.quicktime.creationdate"


def frame(look, seed=0):
    return np.asarray(Image.open(io.BytesIO(jpeg(look, seed))))


def write(path, frames, tags=None, *, keys=RATE, muxing=None, prepare=None):
    """One of `frames` for each second. `prepare` may change the stream before it is written."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    muxer, codec = FORMATS[path.suffix[1:].lower()]
    muxing = {"mpegts_m2ts_mode": "1"} if path.suffix == ".mts" else dict(muxing or {})
    if muxer != "matroska" and any(name.startswith("com.") for name in tags or ()):
        muxing["movflags"] = "use_metadata_tags"
    rate = 25 if codec == "mpeg2video" else RATE
    with av.open(path, "w", muxer, container_options=muxing) as container:
        container.metadata.update(tags or {})
        options = {"g": str(keys), "threads": "1", "b": "600k", **_OPTIONS.get(codec, {})}
        stream = container.add_stream(codec, rate, options)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = "yuv420p"
        if prepare:
            prepare(stream)
        for pixels in frames:
            for _ in range(rate):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


def put_clip(path, look, seed=0, seconds=2, tags=None):
    return write(path, [frame(look, seed)] * seconds, tags)


def put_live_still(path, look, live_id, taken="2024:05:06 12:00:00", seed=0):
    """A JPEG with the maker note that an iPhone writes."""
    text = live_id.encode() + b"\0"
    note = b"Apple iOS\0\0\1MM" + struct.pack(">HHHIII", 1, 0x11, 2, len(text), 32, 0) + text
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: taken, 0x927C: note})
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(frame(look, seed)).save(path, "JPEG", quality=95, exif=exif)
    return path


def bytes_read():
    """By this process, so far."""
    import psutil

    counters = psutil.Process().io_counters()
    return getattr(counters, "read_chars", counters.read_bytes)
