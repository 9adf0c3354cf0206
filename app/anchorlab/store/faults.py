"""Tell a fault of the disk or the database from one of the program, in words that quote no record."""

import errno

from sqlalchemy import exc

DISK_FULL = "The disk is full. Free some space and retry."
_LOCKED = "The database is locked by another program. Let it finish, or stop it, and retry."
_DOWN = "The database is not answering. Check that it is running and that ANCHORLAB_DATABASE_URL is right, and retry."
_UNWRITABLE = "The database cannot be read or written. Check that its disk has room, and who may use its folder."
_DAMAGED = "The database is damaged. Restore a backup into a new data folder, with `anchorlab restore`."

# By the start of SQLite's name for the error, or of Postgres's SQLSTATE.
_BY_CODE = {
    ("SQLITE_FULL", "53100"): DISK_FULL,
    ("SQLITE_BUSY", "SQLITE_LOCKED", "55P03", "40"): _LOCKED,
    ("SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "25006", "58"): _UNWRITABLE,
    ("SQLITE_CORRUPT", "SQLITE_NOTADB", "XX001", "XX002"): _DAMAGED,
    ("08", "53300", "57"): _DOWN,
}


def fault_of(error: BaseException) -> str | None:
    """The cause and the remedy, or None if the fault is not the disk's or the database's."""
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else None
    cause = error.orig if isinstance(error, exc.DBAPIError) else error
    if code := getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None):
        return next((message for starts, message in _BY_CODE.items() if code.startswith(starts)), None)
    # A lost connection has no code. The queue and COPY raise psycopg's own error, and psycopg is optional.
    lost = any(kind.__name__ in ("OperationalError", "InterfaceError") for kind in type(cause).__mro__)
    return _DOWN if lost or isinstance(error, exc.TimeoutError) else None


def is_passing(error: BaseException) -> bool:
    """Whether it is likely to end with nobody doing anything."""
    return fault_of(error) in (_LOCKED, _DOWN)


def describe(error: BaseException) -> str:
    """For the log."""
    return fault_of(error) or type(error).__name__
