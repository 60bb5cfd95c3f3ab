"""Puts the script into darktable's config folder, and has darktable load it."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.folders import replacing

SCRIPT = "photoclass.lua"
LOADER = b'pcall(dofile, require("darktable").configuration.config_dir .. "/photoclass.lua")\n'


def usual_folder() -> Path:
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
    return Path(os.environ.get(variable) or Path.home() / ".config", "darktable")


def install(folder: Path, command: Sequence[str], environment: Mapping[str, str]) -> Path:
    if not folder.is_dir():
        raise PhotoclassError(
            f"{folder}: no such folder. Start darktable once, or name its --config-dir."
        )
    exchange = os.path.abspath(folder / "photoclass")
    line = _shell_line(command, environment, exchange)
    text = files(__package__).joinpath(SCRIPT).read_text(encoding="utf-8")
    text = text.replace('"@FILES@"', _lua(exchange)).replace('"@COMMAND@"', _lua(line), 1)
    with replacing(folder / SCRIPT) as draft:
        draft.write(text.encode())
    _load_first(folder, LOADER)
    return folder / SCRIPT


def remove(folder: Path) -> Path:
    if not (_load_first(folder, b"") or (folder / SCRIPT).exists()):
        raise PhotoclassError(f"{folder}: the script is not installed there.")
    for name in (SCRIPT, "photoclass.log"):
        (folder / name).unlink(missing_ok=True)
    return folder / SCRIPT


def _load_first(folder: Path, loader: bytes) -> bool:
    """Returns whether luarc has changed.

    We go before the script manager, which is slow enough to miss an import at start-up.
    """
    luarc = (folder / "luarc").resolve()
    old = luarc.read_bytes() if luarc.exists() else b""
    lines = old.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True)
    others = [line for line in lines if line.strip() != LOADER.strip()]
    if changes := len(lines) - len(others) != bool(loader):
        with replacing(luarc) as draft:
            draft.write(loader + b"".join(others))
    return changes


def _shell_line(command: Sequence[str], environment: Mapping[str, str], exchange: str) -> str:
    streams = {"<": ".request", ">": ".reply", "2>": ".log"}
    if sys.platform == "win32":  # cmd would strip a quote at the line's start.
        settings = "".join(f'set "{name}={value}" && ' for name, value in environment.items())
        ends = (f' {sign} "{exchange}{suffix}"' for sign, suffix in streams.items())
        return f"{settings}call {subprocess.list2cmdline(command)}{''.join(ends)}"
    settings = "".join(f"{name}={shlex.quote(value)} " for name, value in environment.items())
    ends = (f" {sign} {shlex.quote(exchange + suffix)}" for sign, suffix in streams.items())
    return settings + shlex.join(command) + "".join(ends)


def _lua(text: str) -> str:
    """A string literal. Bytes keep a name that is not UTF-8 intact."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\@' else f"\\{byte:03d}"
        for byte in os.fsencode(text)
    )
    return '"' + "".join(escaped) + '"'
