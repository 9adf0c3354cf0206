"""Tell a fault of the machine or the database from one of the program, in words that quote no record."""

import errno
import re
from enum import StrEnum

from sqlalchemy import exc


class Fault(StrEnum):
    """Each value is the cause and the remedy, as a user is told them."""

    DISK_FULL = "The disk is full. Free some space and retry."
    OUT_OF_MEMORY = "The machine ran out of memory. Close other programs, or use fewer records or a larger machine."
    LOCKED = "The database is locked by another program. Let it finish, or stop it, and retry."
    DOWN = (
        "The database is not answering. Check that it is running and that ANCHORLAB_DATABASE_URL is right, and retry."
    )
    UNTRUSTED = (
        "The database has no certificate that this machine trusts. Add ?sslrootcert=FILE to ANCHORLAB_DATABASE_URL, "
        "with its authority's certificate; or, on a network that nobody else can reach, ?sslmode=disable."
    )
    UNWRITABLE = "The database cannot be read or written. Check that its disk has room, and who may use its folder."
    DAMAGED = "The database is damaged. Restore a backup into a new data folder, with `anchorlab restore`."


_BY_ERRNO: dict[int | None, Fault] = {
    errno.ENOSPC: Fault.DISK_FULL,
    errno.EDQUOT: Fault.DISK_FULL,
    errno.EFBIG: Fault.DISK_FULL,
    errno.ENOMEM: Fault.OUT_OF_MEMORY,
}
# By the start of SQLite's name for the error, or of Postgres's SQLSTATE.
_BY_CODE = {
    ("SQLITE_FULL", "53100"): Fault.DISK_FULL,
    ("SQLITE_BUSY", "SQLITE_LOCKED", "55P03", "40"): Fault.LOCKED,
    ("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "25006", "58"): Fault.UNWRITABLE,
    ("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002"): Fault.DAMAGED,
    ("08", "53300", "57"): Fault.DOWN,
}
# By the name of a class that the error belongs to, since psycopg is optional.
_BY_CLASS = {
    "MemoryError": Fault.OUT_OF_MEMORY,
    "OperationalError": Fault.DOWN,  # a lost connection has no code
    "InterfaceError": Fault.DOWN,
}
# libpq has no code for these, since they come before any connection.
_UNTRUSTED = re.compile("certificate verify failed|root certificate file|server certificate for|but SSL was required")


def fault_of(error: BaseException) -> Fault | None:
    """The fault behind an error, or None if the error is the program's own."""
    if isinstance(error, OSError):
        return _BY_ERRNO.get(error.errno)
    if isinstance(error, exc.TimeoutError):  # every connection of the pool is stuck
        return Fault.DOWN
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    if code := getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None):
        return next((fault for starts, fault in _BY_CODE.items() if code.startswith(starts)), None)
    fault = next((_BY_CLASS[kind.__name__] for kind in type(cause).__mro__ if kind.__name__ in _BY_CLASS), None)
    return Fault.UNTRUSTED if fault is Fault.DOWN and _UNTRUSTED.search(str(cause)) else fault


def is_transient(error: BaseException) -> bool:
    """Whether the fault is likely to end with nobody doing anything."""
    return fault_of(error) in (Fault.LOCKED, Fault.DOWN)


def describe(error: BaseException) -> str:
    """Words for the log. The error's own message is left out, since it could quote a record."""
    return fault_of(error) or type(error).__name__
