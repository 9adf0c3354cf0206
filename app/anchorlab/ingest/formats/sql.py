"""Read the result of a SQL query."""

import re
from pathlib import Path

import sqlalchemy as sa

from anchorlab.core.errors import UserError
from anchorlab.ingest.source.table import Table, as_text, frame, make_table
from anchorlab.postgres_tls import with_checked_certificate

SECRET_OPTION = re.compile("pass|pwd|secret|token|key|odbc_connect", re.IGNORECASE)
QUERY_NAME = "the query"


def run_query(url: str, query: str) -> Table:
    """The query's rows as a table. Nothing is committed, and SQLite and Postgres are opened read-only."""
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise UserError("The database URL is not valid. Write it as postgresql://user:password@host/name.") from None
    if address.get_backend_name() == "sqlite" and not Path(address.database or "").is_file():
        raise UserError(f"There is no SQLite database at {address.database}. Check the path.")
    if "@" in (address.host or ""):  # the rest of the password, which the driver would print as the host
        raise UserError("The password in the database URL holds an @. Write it as %40.")
    try:
        with sa.create_engine(with_checked_certificate(address), poolclass=sa.NullPool).connect() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("PRAGMA query_only = ON")
            connection.execution_options(postgresql_readonly=True, stream_results=True, no_parameters=True)
            result = connection.exec_driver_sql(query)
            header = list(result.keys())
            cells = frame(enumerate(([as_text(cell) for cell in row] for row in result), 1), len(header))
    except ImportError as error:
        raise UserError(f"The driver for this database is not installed. Install {error.name}.") from None
    except sa.exc.SQLAlchemyError as error:
        cause = str(getattr(error, "orig", None) or error).strip()
        options = (values[0] for name, values in address.normalized_query.items() if SECRET_OPTION.search(name))
        for secret in (address.password, *options):
            cause = cause.replace(secret, "***") if secret else cause
        raise UserError(f"The query failed: {cause}. Check the URL, and that the query is one SELECT.") from None
    return make_table(QUERY_NAME, header, cells)
