import os

import pytest
from sqlalchemy import exc, make_url

from anchorlab.postgres_tls import with_checked_certificate
from anchorlab.store.engine.database import connect
from anchorlab.store.engine.faults import Fault, fault_of


@pytest.fixture(autouse=True)
def without_libpq_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("postgresql://me@db.example.org/ehr", "verify-full"),
        ("postgresql+psycopg://me@192.0.2.1/ehr", "verify-full"),
        ("postgresql:///ehr?host=localhost,db.example.org", "verify-full"),
        ("postgresql://me@db.example.org/ehr?sslmode=disable", "disable"),
        ("postgresql://me@localhost/ehr", None),
        ("postgresql://me@[::1]/ehr", None),
        ("postgresql:///ehr?host=/run/postgresql", None),
        ("postgresql:///ehr", None),
        ("mysql://me@db.example.org/ehr", None),
    ],
)
def test_the_certificate_of_another_machine_is_checked(url, mode):
    assert with_checked_certificate(make_url(url)).query.get("sslmode") == mode


def test_libpqs_variables_count_as_the_urls_options_do(monkeypatch):
    url = make_url("postgresql:///ehr")
    monkeypatch.setenv("PGHOST", "db.example.org")
    monkeypatch.setenv("PGSSLROOTCERT", "hospital.crt")
    assert dict(with_checked_certificate(url).query) == {"sslmode": "verify-full"}
    monkeypatch.setenv("PGSSLMODE", "require")
    assert with_checked_certificate(url) == url


def test_a_server_without_a_certificate_is_not_said_to_be_down(postgres):
    engine = connect(make_url(postgres.new_database()).update_query_dict({"sslmode": "verify-full"}))
    with pytest.raises(exc.OperationalError) as refused:
        engine.connect()
    assert fault_of(refused.value) is Fault.UNTRUSTED
