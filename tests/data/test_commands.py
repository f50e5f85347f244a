import shutil
import tarfile
import threading
import tomllib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from kgcore import load_cohort, load_config


def test_init_writes_a_config_that_check_accepts(kgrun, write, clinical, tmp_path):
    frame = clinical.rename(columns={"months": "OS", "died": "OS.CNSR"})
    files = (
        write('my "data".csv', frame),
        write("sets.gmt", "set\tx\tTP53\n"),
        write("e.tsv", "gene_a\tgene_b\nA\tB\nA\tC\n"),
    )
    result = kgrun("init", *files)
    config = tomllib.loads((tmp_path / "kgrun.toml").read_text())
    assert config == tomllib.loads(result.stdout) and len(config["prior"]) == 2
    assert config["data"] == [{"path": files[0], "id": "patient_id"}]
    assert config["outcome"] == {"time": "OS", "event": "OS.CNSR", "event_values": [0]}
    assert "20 events, 40 censored" in kgrun("check", "--config", "kgrun.toml").stdout
    assert kgrun("init", *files).exit_code == kgrun("init", "absent.csv", "--out", "b.toml").exit_code == 2


def test_init_leaves_an_unknown_outcome_to_the_user(kgrun, write, clinical, tmp_path):
    kgrun("init", write("c.csv", clinical[["patient_id", "age"]]), "--out", "sub/x.toml")
    assert load_cohort(load_config(tmp_path / "sub/x.toml")).task.outcome is None


def test_check_shows_all_that_is_left_out(kgrun, write, clinical, tmp_path):
    write("c.csv", clinical.assign(site="A", PFS=clinical.age, months=[None, *clinical.months[1:]]))
    config = (
        '[[data]]\npath = "c.csv"\n[outcome]\ntime = "months"\nevent = "died"\n[thresholds]\ncolumns = { age = 200 }'
    )
    result = kgrun("check", "--config", write("x.toml", config))
    for line in ("60 read, 59 analysed", "events lost: 1", "1 constant: site", "another endpoint: PFS", "values: age"):
        assert line in result.stdout
    for change in ("plugins=['nope']", "thresholds.default=nope", "outcome.time=nope", "cohort.keep.age={min=99}"):
        assert kgrun("check", "--config", "x.toml", "--set", change).exit_code == 2
    assert {path.name for path in tmp_path.iterdir()} == {"c.csv", "x.toml"}


@pytest.fixture
def fetch(kgrun, tmp_path, monkeypatch):
    """`kgrun fetch` from a local server of the folder `served`."""
    (tmp_path / "served").mkdir()
    monkeypatch.setenv("KGRUN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield lambda *more: kgrun("fetch", "cbioportal", *more, "--url", f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def test_fetch_unpacks_and_caches(fetch, load, study, tmp_path):
    shutil.make_archive(tmp_path / "served" / "tiny", "gztar", tmp_path, study)
    assert "Downloading" in fetch("tiny").stderr and load("tiny").read == 8
    assert "exists already" in fetch("tiny").stderr
    (tmp_path / "served" / "tiny.tar.gz").unlink()
    assert fetch("tiny", "--out", "again").exit_code == 0 and load("again/tiny").read == 8
    assert fetch("absent").exit_code == fetch("../tiny").exit_code == 2


@pytest.mark.parametrize(("name", "kind"), [("../../../outside", tarfile.REGTYPE), ("bad/link", tarfile.SYMTYPE)])
def test_fetch_refuses_an_archive_that_leaves_its_folder(fetch, tmp_path, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, "../elsewhere"
    with tarfile.open(tmp_path / "served" / "bad.tar.gz", "w:gz") as archive:
        archive.addfile(member)
    result = fetch("bad", "--out", "a/b")
    assert result.exit_code == 2 and "outside the archive" in result.stderr
    assert [path.name for path in tmp_path.rglob("*") if path.is_file() or path.is_symlink()] == ["bad.tar.gz"]
