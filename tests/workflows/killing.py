"""Runs a command in a fork of a warm process, and kills it. That costs no start-up."""

import multiprocessing
import os
import pkgutil
import signal
import tempfile

from sqlalchemy import Connection

import photoclass_plugin
from photoclass_plugin import Library
from photoclass_plugin.workers import Workers

COMMANDS = {
    "scan": lambda library, photos: library.scan(photos),
    "label": lambda library, photos: library.label("close-up", sorted(photos.glob("*.jpg"))[1:]),
    "undo": lambda library, photos: library.undo(everything=True, apply=True),
    "rename": lambda library, photos: library.rename_facet("pattern", "print"),
    "remove": lambda library, photos: library.remove_facet("pattern:dots"),
}


def warm_context():
    context = multiprocessing.get_context("forkserver")
    modules = pkgutil.walk_packages(photoclass_plugin.__path__, "photoclass_plugin.")
    unused = ("__main__", "research", "web", "cli")
    warm = [module.name for module in modules if module.name.split(".")[1] not in unused]
    context.set_forkserver_preload(["__main__", __name__, "alembic.command", "exiftool", *warm])
    return context


def start(command, home, photos, step=0):
    """A step is whatever reaches the disk. Returns the process, and its count of steps."""
    context = warm_context()
    steps = context.RawValue("i")
    child = context.Process(target=_run, args=(command, home, photos, step, steps))
    child.start()
    return child, steps


def _run(command, home, photos, last_step, steps):
    def counting(function):
        def step(*arguments, **options):
            result = function(*arguments, **options)
            steps.value += 1
            if steps.value == last_step:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return step

    for name in ("fsync", "replace", "rename", "link", "unlink"):
        setattr(os, name, counting(getattr(os, name)))
    Connection.commit = counting(Connection.commit)
    # Workers only compute, so threads can stand in for their processes.
    Workers._run = lambda self, call: call[0](*call[1], **call[2])
    tempfile.tempdir = str(photos.parent)
    with Library(home) as library:
        assert not COMMANDS[command](library, photos).failed
