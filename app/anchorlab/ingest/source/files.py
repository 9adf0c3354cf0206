"""Read one file as bytes or as text, within limits that are each far above real use."""

import codecs
import hashlib
import io
import lzma
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, NamedTuple

import webencodings

from anchorlab.core.errors import UserError
from anchorlab.core.records.spool import spooled_stream

MAX_UNPACKED_BYTES = 8 * 10**9  # of one file or archive
MAX_PACKING_RATIO = 200  # the sample exports pack between 3 and 15 to 1
ALWAYS_UNPACKED_BYTES = 200 * 10**6  # below this the ratio is not asked
MAX_ARCHIVE_DEPTH = 4  # a workbook in a gzip in a zip is 3
MAX_NESTING = 100  # of JSON values and XML elements
MAX_CELL_CHARACTERS = 10**7
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 10**8  # from A1 to the last cell in use, empty ones included
HEAD_BYTES, HEAD_LINES = 2**20, 3_000  # enough to recognise and preview a file
# Blocks of a megabyte leave holes in the C heap that no later block fits, and those add up to over half a file's size.
_BLOCK_BYTES = 2**16
UTF8 = "utf-8"
UNDECODABLE = "\uffff"  # stands for bytes that the encoding lacks; Unicode keeps it out of all real text
codecs.register_error("anchorlab.mark", lambda error: (UNDECODABLE, getattr(error, "end", 0)))
# zipfile raises RuntimeError for a password or an unknown method, and ValueError for an offset outside the file.
READ_ERRORS = (
    OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError
)  # fmt: skip


class LimitError(UserError):
    """Past a stated limit. It stops the import, even when the file was only found in a folder."""


class EncodingError(UserError):
    """Text is not in the encoding that it was read as; the user must say which it is in."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause} Save it as UTF-8, or say what it is with --encoding: windows-1252 is usual for Western European "
            "languages, and windows-1251 for Cyrillic."
        )
        self.cause = cause


def check_cell(length: int, where: str) -> None:
    """Refuse a cell or a note that is too long."""
    if length > MAX_CELL_CHARACTERS:
        raise LimitError(
            f"{where} has a cell of {length:,} characters; the limit is {MAX_CELL_CHARACTERS:,}. Split or remove it."
        )


def check_nesting(depth: int, where: str) -> None:
    """Refuse JSON or XML that is nested too deeply."""
    if depth > MAX_NESTING:
        raise LimitError(f"{where} is nested more than {MAX_NESTING} levels deep. Export it as a flat table.")


def check_columns(count: int, where: str) -> None:
    """Refuse a table with too many columns."""
    if count > MAX_COLUMNS:
        raise LimitError(f"{where} has {count:,} columns; the limit is {MAX_COLUMNS:,}. Export fewer.")


@dataclass
class Allowance:
    """How many bytes one file on disk may unpack to."""

    name: str
    limit: int
    used: int = 0

    def check(self, size: int) -> None:
        """Refuse if this many more bytes would be too many."""
        if self.used + size > self.limit:
            raise LimitError(
                f"{self.name} holds more than {self.limit // 10**6:,} MB, the limit for a file of its size. "
                "Unpack it yourself or split it, and import the parts."
            )

    def spend(self, size: int) -> None:
        """Count bytes that have been unpacked."""
        self.check(size)
        self.used += size


class Head(NamedTuple):
    """A file's first lines."""

    text: str
    whole: bool  # they are all that there is


@dataclass
class File:
    """A file on disk or in an archive."""

    name: str  # as the user knows it: the path below the folder or archive that they gave
    folder: PurePosixPath
    named: bool  # given by itself, not found in a folder or an archive
    opener: Callable[[], IO[bytes]]
    allowance: Allowance
    encoding: str = UTF8
    gzipped: bool = False  # its size is then only known once it has been read
    workbook: bool = False
    _digest: str = field(default="", init=False)

    @property
    def suffix(self) -> str:
        """The name's ending in lower case: `.csv` for `Notes.CSV.gz`."""
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @property
    def stem(self) -> str:
        """The name without its folders and ending: `Notes` for `ward/Notes.CSV.gz`."""
        path = PurePosixPath(self.name)
        return PurePosixPath(path.stem).stem if path.suffix.lower() == ".gz" else path.stem

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of the unpacked bytes."""
        if not self._digest:
            deque(self._chunks(), maxlen=0)
        return self._digest

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes as a stream. A fault in reading them becomes a message for the user."""
        try:
            with self.opener() as stream:
                yield stream
        except READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or error
            raise UserError(f"{self.name} cannot be read: {cause}. Copy or export it again.") from error

    def start(self, size: int) -> bytes:
        """The first bytes."""
        with self.open() as stream:
            return stream.read(size)

    def read(self) -> bytes:
        """All the bytes."""
        content = io.BytesIO()
        content.writelines(self._chunks())
        return content.getvalue()

    def seekable(self) -> IO[bytes]:
        """A copy of all the bytes that can be read in any order, as those of a packed file cannot."""
        return spooled_stream(self._chunks())

    def blocks(self) -> Iterator[str]:
        """All the text, a block at a time, with UNDECODABLE for bytes that are no text."""
        return _decoded(self._chunks(), self.encoding)

    def text(self) -> str:
        """All the text. Bytes that are no text are an error."""
        self.check_not_utf8()
        return _checked("".join(self.blocks()), self.name, self.encoding)

    def lines(self) -> Iterator[str]:
        """All the lines, without their endings. Bytes that are no text are an error."""
        self.check_not_utf8()
        count, unfinished = 0, list[str]()
        for block in self.blocks():
            if (position := block.find(UNDECODABLE)) >= 0:
                raise not_decodable(self.name, count + block.count("\n", 0, position) + 1, self.encoding)
            *lines, rest = block.split("\n")
            if lines:
                lines[0], unfinished = "".join([*unfinished, lines[0]]), []
                count += len(lines)
                yield from lines
            unfinished.append(rest)
        yield "".join(unfinished)

    @cached_property
    def head(self) -> Head:
        """The first lines, with UNDECODABLE for bytes that are no text."""
        content = self.start(HEAD_BYTES)
        text, whole = "".join(_decoded([content], self.encoding)), len(content) < HEAD_BYTES
        lines = text.split("\n", HEAD_LINES)
        if whole and len(lines) <= HEAD_LINES:
            return Head(text, True)
        return Head("\n".join(lines[:-1]) or text[:-1], False)

    def forget_head(self) -> None:
        """Let go of `head`: those of a folder of short files would be all its text."""
        vars(self).pop("head", None)

    def check_not_utf8(self) -> None:
        """Refuse to garble UTF-8 by reading it in an encoding such as Windows-1252, in which any bytes are text."""
        if self.encoding == UTF8:
            return
        as_utf8 = "".join(_decoded([self.start(HEAD_BYTES)], UTF8))[: HEAD_BYTES - 1].rstrip(UNDECODABLE)
        if UNDECODABLE not in as_utf8 and not as_utf8.isascii() and not as_utf8.startswith(self.head.text):
            raise UserError(
                f"{self.name} is UTF-8, and would be garbled if it were read as {self.encoding}. Import it by itself, "
                "as UTF-8."
            )

    def _chunks(self) -> Iterator[bytes]:
        size, digest = 0, hashlib.sha256()
        with self.open() as stream:
            while chunk := stream.read(_BLOCK_BYTES):
                size += len(chunk)
                self.allowance.check(size)
                digest.update(chunk)
                yield chunk
        if self.gzipped and not self._digest:
            self.allowance.spend(size)
        self._digest = digest.hexdigest()


def checked_encoding(label: str) -> str:
    """The standard name of an encoding: `cp1252` and `latin1` are `windows-1252`."""
    encoding = webencodings.lookup(label) or webencodings.lookup(label.replace("-", "").replace("_", ""))
    if encoding is None:
        raise UserError(f"“{label}” is not a known encoding. Give one such as utf-8, windows-1252 or shift_jis.")
    return str(encoding.name)


def decode(content: bytes, name: str, encoding: str = UTF8) -> str:
    """Bytes as text, where the user has no encoding to choose. Bytes that are no text are an error."""
    try:
        return _checked("".join(_decoded([content], encoding)), name, encoding)
    except EncodingError as error:
        raise UserError(f"{error.cause} Save it as UTF-8.") from error


def not_decodable(name: str, line: int, encoding: str) -> EncodingError:
    """The error for a file whose bytes are no text on this line."""
    return EncodingError(f"Line {line:,} of {name} is not text in {encoding.upper()}.")


def storable(text: str) -> str:
    """The text with one kind of line ending, and a space for NUL, which Postgres cannot store."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")


def _decoded(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """Decode as browsers do: in the given encoding, unless a byte-order mark declares another."""
    line_endings = io.IncrementalNewlineDecoder(None, translate=True)
    for block in webencodings.iter_decode(chunks, encoding, "anchorlab.mark")[0]:
        yield line_endings.decode(block).replace("\0", " ")
    yield line_endings.decode("", final=True)


def _checked(text: str, name: str, encoding: str) -> str:
    if (position := text.find(UNDECODABLE)) >= 0:
        raise not_decodable(name, text.count("\n", 0, position) + 1, encoding)
    return text
