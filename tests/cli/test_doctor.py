import subprocess

import pytest

from dicast_judge.cores import physical_cores
from dicast_judge.noise import sources_of_noise
from dicast_judge.sandbox import cgroups
from tests.running import DICAST, clean_environment, dicast, json_lines


def test_it_reports_isolation_and_each_languages_version():
    done = dicast("doctor", "--json")
    [report] = json_lines(done)
    assert (done.returncode, report["isolated"], report["languages_off"]) == (0, True, [])
    assert report["reads_workbooks"]
    assert {each["id"]: bool(each["version"]) for each in report["languages"]} == dict.fromkeys(
        ("c", "cpp", "cpp20", "python", "java", "sql"), True
    )
    assert "Python 3 (python) passes its self-test" in dicast("doctor").stdout


def test_a_machine_that_cannot_judge_rightly_is_refused_with_the_fix():
    done = subprocess.run(
        ["sh", "-c", 'ulimit -s 8192; "$0" doctor', DICAST], env=clean_environment(), capture_output=True, text=True
    )
    assert (done.returncode, "`ulimit -Hs`" in done.stdout) == (1, True)


def test_each_source_of_noise_comes_with_its_fix(tmp_path):
    def found(**values):
        paths = {
            "governor": "devices/system/cpu/cpu1/cpufreq/scaling_governor",
            "no_turbo": "devices/system/cpu/intel_pstate/no_turbo",
            "smt": "devices/system/cpu/smt/active",
            "huge_pages": "kernel/mm/transparent_hugepage/enabled",
        }
        for name, value in values.items():
            (tmp_path / paths[name]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / paths[name]).write_text(f"{value}\n")
        return sources_of_noise(tmp_path)

    assert found() == found(governor="performance", no_turbo=1, smt=0, huge_pages="always [madvise] never") == []
    noisy = found(governor="powersave", no_turbo=0, smt=1, huge_pages="[always] madvise never")
    assert ["sudo" in line for line in noisy] == [True] * 4


@pytest.mark.parametrize(
    ("version", "files", "most"),
    [
        (2, {"cpu.max": "150000 100000", "own/cpu.max": "max 100000"}, 1),
        (2, {"own/cpu.max": "20000 100000"}, 1),
        (2, {"own/cpu.max": "max 100000"}, 9999),
        (1, {"own/cpu.cfs_quota_us": "50000", "own/cpu.cfs_period_us": "50000"}, 1),
        (1, {"own/cpu.cfs_quota_us": "-1", "own/cpu.cfs_period_us": "50000"}, 9999),
    ],
)
def test_slots_stay_within_a_containers_cpu_quota(tmp_path, monkeypatch, version, files, most):
    (tmp_path / "own").mkdir()
    monkeypatch.setattr(cgroups, "_own_group", lambda _: (version, tmp_path / "own"))
    unlimited = physical_cores()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert physical_cores() == min(unlimited, most)
