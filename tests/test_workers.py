import os
import time
from types import SimpleNamespace

import psutil
import pytest

from photoclass_plugin import Library
from photoclass_plugin.errors import FileError
from photoclass_plugin.workers import Workers, affordable_workers
from tests.looking import eventually
from tests.pictures import put


def test_a_crash_a_hang_and_an_error_each_cost_one_job():
    with Workers(1, timeout=3) as workers:
        jobs = [(os._exit, 9), (time.sleep, 60), (int, "x"), (print, "stray"), (abs, -1)]
        crash, hang, error, noisy, fine = (workers.submit(*job) for job in jobs)
        with pytest.raises(FileError, match="crashed"):
            crash.result()
        with pytest.raises(FileError, match="hung"):
            hang.result()
        assert isinstance(error.exception(), ValueError)
        assert (noisy.result(), fine.result()) == (None, 1)


def test_a_stream_keeps_order_and_reads_only_a_little_ahead():
    jobs = iter(range(-1000, 0))
    with Workers(2) as workers:
        results = workers.stream(abs, jobs, ahead=2)
        assert [next(results)[1].result() for _ in range(3)] == [1000, 999, 998]
    assert len(list(jobs)) > 990


def test_released_workers_come_back_when_needed():
    with Workers(1) as workers:
        first = workers.submit(os.getpid).result()
        assert workers.submit(os.getpid).result() == first
        workers.release()
        second = workers.submit(os.getpid).result()
        assert second != first
        psutil.Process(second).kill()
        eventually(lambda: psutil.Process(second).status() == "zombie")
        assert workers.submit(abs, -1).result() == 1


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 16),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"memory.max": "2147483648"}, 4),
        ("0::/", {"memory.max": "300000000"}, 1),
        ("0::/a/b", {"a/b/cpu.max": "800000 100000", "a/cpu.max": "200000 100000"}, 2),
        ("3:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "200000"}, 2),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1"}, 16),
        ("4:memory:/a\n0::/", {"memory/a/memory.limit_in_bytes": "2147483648"}, 4),
    ],
)
def test_the_default_keeps_to_a_containers_limits(tmp_path, monkeypatch, own, files, expected):
    for name, text in (files | {"own": own, "cpu/cpu.cfs_period_us": "100000"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr("photoclass_plugin.workers.CGROUPS", tmp_path)
    monkeypatch.setattr("photoclass_plugin.workers.OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=64 << 30))
    assert affordable_workers() == expected


def test_the_config_sets_the_number(configure, tmp_path):
    configure("workers = 1")
    for number in range(6):
        put(tmp_path / f"{number}.jpg", "outdoor", seed=number)
    others = set(psutil.Process().children())
    with Library() as library:
        assert library.scan(tmp_path).classified == 6
        assert len(set(psutil.Process().children()) - others) == 1
