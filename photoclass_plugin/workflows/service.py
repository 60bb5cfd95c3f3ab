"""The text that makes the system keep `photoclass watch` running."""

import os
import plistlib
import sys

from photoclass_plugin.paths import Paths

LABEL = "photoclass.watch"
STEPS: dict[str, str] = {
    "systemd": "Save this as ~/.config/systemd/user/photoclass.service, then run\n"
    "  systemctl --user enable --now photoclass\n"
    "To keep it running while you are logged out: loginctl enable-linger",
    "launchd": f"Save this as ~/Library/LaunchAgents/{LABEL}.plist, then run\n"
    f"  launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{LABEL}.plist",
}


def unit(system: str, folders: Paths) -> str:
    command = [sys.executable, "-m", "photoclass_plugin", "watch", *map(os.path.abspath, folders)]
    home = os.environ.get("PHOTOCLASS_HOME")
    environment = {"PHOTOCLASS_HOME": os.path.abspath(os.path.expanduser(home))} if home else {}
    if system == "launchd":
        agent = {
            "Label": LABEL,
            "ProgramArguments": command,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": 60,
            "StandardErrorPath": os.path.expanduser("~/Library/Logs/photoclass.log"),
        }
        return plistlib.dumps(agent).decode()
    lines = [
        *("[Unit]", "Description=photoclass: tags new photos", "", "[Service]"),
        "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in command),
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()),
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
