"""Tells formats by name and by content. Imports nothing heavy: the walker asks about every file."""

import re
from typing import BinaryIO

RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"}
    | {".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl"}
    | {".sr2", ".srf", ".srw"}
)
_STREAMS = frozenset({".mts", ".m2ts", ".m2t", ".mpg", ".mpeg", ".mpe", ".webm"})
VIDEO_SUFFIXES = _STREAMS | {".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".avi", ".mkv", ".wmv"}
SUFFIXES = (
    RAW_SUFFIXES
    | VIDEO_SUFFIXES
    | {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif", ".jxl"}
    | {".png", ".webp", ".tif", ".tiff", ".gif", ".bmp"}
)
# By the names of FFmpeg's demuxers.
VIDEO_SIGNATURES = {
    "mp4": rb"....(ftyp|moov|mdat)|\0...(wide|free|skip|pnot)",
    "avi": rb"RIFF....AVI ",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "mpegts": rb"G[\0@].{186}G.{187}G|....G[\0@].{190}G.{191}G",
    "mpeg": rb"\0\0\x01\xba",
    "mpegvideo": rb"\0\0\x01\xb3",
}
# The first match wins.
SIGNATURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG\r\n\x1a\n",
    "webp": rb"RIFF....WEBP",
    "gif": rb"GIF8[79]a",
    "bmp": rb"BM.{13}\0\0\0",
    "jxl": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "cr3": rb"....ftypcrx ",
    "raf": rb"FUJIFILM",
    "raw-tiff": rb"II\*\0....CR|IIR[OS]|MMOR|IIU\0",  # Other RAW formats pass for plain TIFF.
    "raw": rb"\0MRM|II....HEAPCCDR",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "avif": rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avi[fs])",
    "heif": rb"....ftyp(he[iv][cxms]|m[is]f1)",
    **VIDEO_SIGNATURES,
}


def identify(file: BinaryIO) -> str:
    """The key of SIGNATURES that the first bytes match, or "" if none does."""
    file.seek(0)
    head = file.read(400)
    return next((name for name, mark in SIGNATURES.items() if re.match(mark, head, re.S)), "")


def is_image(name: str) -> bool:
    """Whether it is named like a photo or a video."""
    return _suffix(name) in SUFFIXES


def is_video(name: str) -> bool:
    return _suffix(name) in VIDEO_SUFFIXES


def states_no_length(name: str) -> bool:
    return _suffix(name) in _STREAMS


def is_raw(name: str) -> bool:
    return _suffix(name) in RAW_SUFFIXES


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()
