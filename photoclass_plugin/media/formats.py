"""Tells formats by name and by content. Imports nothing heavy: the walker asks about every file."""

import re
from typing import BinaryIO

RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"}
    | {".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl"}
    | {".sr2", ".srf", ".srw"}
)
SUFFIXES = (
    RAW_SUFFIXES
    | {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif", ".jxl"}
    | {".png", ".webp", ".tif", ".tiff", ".gif", ".bmp"}
)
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
}


def identify(file: BinaryIO) -> str:
    """The key of SIGNATURES that the first bytes match, or "" if none does."""
    file.seek(0)
    head = file.read(64)
    return next((name for name, mark in SIGNATURES.items() if re.match(mark, head, re.S)), "")


def is_image(name: str) -> bool:
    return _suffix(name) in SUFFIXES


def is_raw(name: str) -> bool:
    return _suffix(name) in RAW_SUFFIXES


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()
