"""Which files are pictures. Imports nothing heavy, since the walker asks about every file."""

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


def is_image(name: str) -> bool:
    return _suffix(name) in SUFFIXES


def is_raw(name: str) -> bool:
    return _suffix(name) in RAW_SUFFIXES


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()
