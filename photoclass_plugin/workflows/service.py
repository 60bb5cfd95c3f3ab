"""The text that makes the system keep `photoclass watch` running."""

import os
import plistlib
import shutil
import sys
from collections.abc import Sequence

from photoclass_plugin.folders import Home
from photoclass_plugin.paths import Paths

LABEL = "photoclass.watch"
STEPS: dict[str, str] = {
    "systemd": "Save this as ~/.config/systemd/user/photoclass.service, then run\n"
    "  systemctl --user enable --now photoclass\n"
    "To keep it running while you are logged out: loginctl enable-linger",
    "launchd": f"Save this as ~/Library/LaunchAgents/{LABEL}.plist, then run\n"
    f"  launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{LABEL}.plist",
}
# launchd's own PATH has neither Homebrew's folders nor MacPorts'.
MACOS_PATH = "/opt/homebrew/bin:/usr/local/bin:/opt/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


def command(*words: str) -> list[str]:
    """For another program to start photoclass with. -P keeps its working folder off the path."""
    return [sys.executable, "-P", "-m", "photoclass_plugin", *words]


def environment(home: Home, macos: bool = sys.platform == "darwin") -> dict[str, str]:
    """What that program must set, as it does not run in the user's shell."""
    settings = {"PHOTOCLASS_HOME": str(home.data)} if home.is_chosen else {}
    if macos:
        found = os.path.dirname(os.path.abspath(shutil.which("exiftool") or "/usr/bin/exiftool"))
        is_usual = found in MACOS_PATH.split(":")
        settings["PATH"] = MACOS_PATH if is_usual else f"{found}:{MACOS_PATH}"
    return settings


def unit(home: Home, system: str, folders: Paths, options: Sequence[str]) -> str:
    words = command("watch", *options, *map(os.path.abspath, folders))
    settings = environment(home, macos=system == "launchd")
    if system == "launchd":
        agent = {
            "Label": LABEL,
            "ProgramArguments": words,
            "EnvironmentVariables": settings,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 60,
            "StandardErrorPath": os.path.expanduser("~/Library/Logs/photoclass.log"),
        }
        return plistlib.dumps(agent).decode()
    lines = [
        *("[Unit]", "Description=photoclass: tags new photos", "", "[Service]"),
        "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in words),
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in settings.items()),
        *("Restart=on-failure", "RestartSec=60", "KillMode=mixed", "IOSchedulingClass=idle"),
        *("", "[Install]", "WantedBy=default.target", ""),
    ]
    return "\n".join(lines)


def _quoted(word: str) -> str:
    """By the rules of systemd.syntax(7). Bytes keep a name that is not UTF-8 intact."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\x{byte:02x}"
        for byte in os.fsencode(word)
    )
    return '"' + "".join(escaped).replace("%", "%%") + '"'
