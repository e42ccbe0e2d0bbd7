import pytest

from w2vcli import resources
from w2vcli.errors import UsageError, W2VError


@pytest.fixture
def cgroup(tmp_path, monkeypatch):
    """Put the process, on a machine with 64 CPUs, in a group that has the given files."""

    def enter(membership, files):
        for name, content in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content + "\n")

    monkeypatch.setattr(resources, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(resources, "_OWN_CGROUPS", tmp_path / "membership")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    return enter


def test_the_tightest_enclosing_group_decides(cgroup):
    cgroup(
        "0::/batch/job",
        {
            "batch/cpu.max": "250000 100000",
            "batch/job/cpu.max": "max 100000",
            "batch/memory.max": "9000",
            "batch/job/memory.max": "5000",
        },
    )
    assert (resources.usable_cpus(), resources.usable_memory()) == (3, 5000)


def test_version_1_groups_seen_from_a_container(cgroup):
    cgroup(
        "4:cpu,cpuacct:/docker/1\n3:memory:/docker/1",
        {
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "7000",
        },
    )
    assert (resources.usable_cpus(), resources.usable_memory()) == (1, 7000)


def test_without_a_quota_affinity_decides(cgroup):
    assert resources.usable_cpus() == 64
    cgroup("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"})
    assert resources.usable_cpus() == 64


def test_a_job_too_large_is_refused_with_the_estimate(cgroup):
    cgroup("0::/", {"memory.max": str(1 << 20)})
    resources.require_memory(1 << 20, "the model", "lower --dim")
    with pytest.raises(W2VError, match=r"the model needs about 1\.5 TiB .* 1\.0 MiB .* --dim"):
        resources.require_memory(3 << 39, "the model", "lower --dim")


@pytest.mark.parametrize(
    ("text", "size"),
    [("100", 100), ("512M", 1 << 29), ("1.5gb", 3 << 29), (" 2 GiB ", 1 << 31), ("64k", 1 << 16)],
)
def test_sizes(text, size):
    assert resources.parse_size(text) == size


@pytest.mark.parametrize("text", ["", "lots", "-1G", "1,5G", "nan", "1e9", "9" * 400])
def test_what_is_not_a_size(text):
    with pytest.raises(UsageError, match="not a size"):
        resources.parse_size(text)
