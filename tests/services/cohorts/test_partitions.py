"""Partitions give the same ranking on one core, on two, and on a Dask cluster."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import psutil
import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from anchorlab.core.errors import UserError
from anchorlab.services.base import parallel
from anchorlab.services.cohorts.cohorts import cohort_named
from anchorlab.services.cohorts.import_log import logged_imports
from anchorlab.services.cohorts.indexing.indexes import open_index
from anchorlab.services.imports.add_records import import_records
from anchorlab.services.phenotypes.fits import current_fit
from anchorlab.services.phenotypes.phenotypes import create_phenotype
from tests.services.cohorts.test_index_building import SENTENCES, assert_same
from tests.support.building import definition_of, records_of

pytestmark = [pytest.mark.usefixtures("as_if_large"), pytest.mark.parametrize("database_url", [None], ids=["sqlite"])]
EVENTS = [
    {"patient_id": f"p{row * 7 % 200:03}", "source": "lab", "code": "k", "value": str(row % 9)} for row in range(30)
]
NOTES = {f"p{row:03}": f"{SENTENCES[row % 6]} {SENTENCES[row // 6 % 6]} Bed {row % 11}." for row in range(200)}


def with_settings(workspace, **values):
    return replace(workspace, settings=workspace.settings.model_copy(update=values))


def outcome(workspace, name, progress=lambda *_: None):
    cohort = import_records(workspace, name, records_of(NOTES, EVENTS), progress=progress).cohort
    phenotype = create_phenotype(workspace, cohort, "Delirium", definition_of("confused"), "tester")
    ranking, indexed = current_fit(workspace, cohort, phenotype.id)[1].ranking, open_index(workspace, cohort)
    return indexed.index, indexed.vocabulary, ranking.order, np.nan_to_num(ranking.score)


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def cluster(folder):
    """A scheduler on loopback, and two worker processes that nobody restarts."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with ExitStack() as stack:
        address = stack.enter_context(LocalCluster(n_workers=0, processes=False, **options)).scheduler_address
        command = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            address,
            "--host",
            "127.0.0.1",
            "--nthreads",
            "1",
        ]
        command += ["--no-nanny", "--no-dashboard", "--local-directory", str(folder)]
        workers = [stack.enter_context(subprocess.Popen([*command, "--name", name])) for name in "01"]
        for worker in workers:
            stack.callback(worker.kill)
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=180)
        yield client, workers


@pytest.mark.slow
def test_one_core_two_cores_and_a_cluster_that_loses_a_worker_give_the_same_ranking(workspace, tmp_path):
    on_one, pool = outcome(with_settings(workspace, cores=1), "one"), set()

    def watch_pool(step, _):
        for child in psutil.Process().children():
            if "popen_loky" in " ".join(child.cmdline()):
                assert not child.net_connections()
                pool.add(child)

    on_two = outcome(with_settings(workspace, cores=2), "two", watch_pool)
    assert len(pool) == 2 and not any(child.is_running() for child in pool)

    with cluster(tmp_path) as (client, workers):

        def kill_a_busy_worker(step, _):
            if step == "Saving the records" and workers[0].poll() is None:  # the partitions have just been handed out
                wait_until(lambda: all(client.processing().values()))
                workers[0].kill()
                workers[0].wait()

        on_dask = outcome(with_settings(workspace, dask_scheduler=client.scheduler.address), "dask", kill_a_busy_worker)
        assert (workers[0].poll() is not None, len(client.nthreads())) == (True, 1)
    for parts in zip(on_one, on_two, on_dask, strict=True):
        assert_same(parts[0], parts[1])
        assert_same(parts[0], parts[2])


def write_certificates(folder, *names):
    """An authority `ca`, and a key and a certificate that it has signed for each name."""
    keys, now = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("ca", *names)}, datetime.now(UTC)
    folder.mkdir()
    for name, key in keys.items():
        subject, issuer = (x509.Name.from_rfc4514_string(f"CN={who} of {folder.name}") for who in (name, "ca"))
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - timedelta(1), now + timedelta(1)
        ).add_extension(x509.BasicConstraints(name == "ca", None), critical=True)
        (folder / f"{name}.pem").write_bytes(builder.sign(keys["ca"], SHA256()).public_bytes(Encoding.PEM))
        (folder / f"{name}.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return folder


@pytest.mark.slow
def test_a_cluster_with_tls_serves_only_a_client_whose_certificate_it_trusts(database_url, tmp_path):
    """The options and variables are those of docs/administration/large-cohorts.md."""
    site, other = (write_certificates(tmp_path / name, "dask", "anchorlab") for name in ("site", "other"))
    tls = ["--tls-ca-file", site / "ca.pem", "--tls-cert", site / "dask.pem", "--tls-key", site / "dask.key"]
    local, announced = [*tls, "--host", "127.0.0.1", "--no-dashboard"], tmp_path / "scheduler.json"
    local += ["--dashboard-address", "127.0.0.1:0"]
    (tmp_path / "notes.csv").write_text("patient_id,text\n1,Confused overnight.\n2,Slept well.\n")

    def imported(address, signed_by):
        variables = {"ANCHORLAB_HOME": tmp_path / "home", "ANCHORLAB_DASK_SCHEDULER": address}
        if signed_by:
            variables |= {
                "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "true",
                "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": site / "ca.pem",
                "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT": signed_by / "anchorlab.pem",
                "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY": signed_by / "anchorlab.key",
            }
        command = [sys.executable, "-m", "anchorlab", "import", tmp_path / "notes.csv", "--cohort", "ward"]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=180)

    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *arguments, *local]))
            stack.callback(process.kill)

        start("scheduler", "--port", "0", "--scheduler-file", announced)
        wait_until(lambda: announced.exists() and announced.read_text().endswith("}"))
        address = json.loads(announced.read_text())["address"]
        start("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
        assert address.startswith("tls://127.0.0.1:")
        for signed_by in (None, other):
            refused = imported(address, signed_by)
            assert refused.returncode and "TLS" in refused.stderr and "Traceback" not in refused.stderr, refused.stderr
        accepted = imported(address, site)
        assert "ward: 2 patients, 2 notes" in accepted.stdout, accepted.stderr


def test_a_scheduler_that_cannot_be_reached_changes_nothing(workspace, monkeypatch):
    cohort = import_records(workspace, "ward", records_of({"1": "Calm."})).cohort
    monkeypatch.setattr(parallel, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cut_off = with_settings(workspace, dask_scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(UserError, match=r"scheduler at tcp://127\.0\.0\.1:\d+ cannot be reached"):
            import_records(cut_off, "ward", records_of({"2": "Calm."}))
    assert (cohort_named(workspace, "ward"), len(logged_imports(workspace, cohort))) == (cohort, 1)
    assert [folder.name for folder in workspace.derived.iterdir()] == [cohort.folder]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="There the processes end once they have been idle for a while")
def test_a_script_with_no_main_guard_runs_once_and_its_pool_ends_when_it_is_killed(database_url, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import functools, os, time\n"
        "from anchorlab.services.base.parallel import running\n"
        "from anchorlab.services.base.settings import Settings\n"
        "print('started', flush=True)\n"
        "with running(Settings(cores=2), [os.getpid, functools.partial(time.sleep, 600)]) as waiting:\n"
        "    next(done for done in waiting if done)\n"
        "    print('working', flush=True)\n"
        "    time.sleep(600)\n"
    )
    with subprocess.Popen(
        [sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == ["started\n", "working\n"]
        parent.kill()
        assert parent.stdout.read() == ""  # which returns only once every process that shares the pipe has ended
