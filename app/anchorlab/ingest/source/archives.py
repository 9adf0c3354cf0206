"""Find the files in what a user gives: files, folders, and gzip, zip and tar archives."""

import gzip
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from anchorlab.core.errors import UserError
from anchorlab.ingest.source import files
from anchorlab.ingest.source.files import READ_ERRORS, UTF8, Allowance, File, LimitError

LEFT_BY_SYSTEMS = re.compile(r"\.[^.].*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def find_files(paths: Sequence[Path], encoding: str = UTF8) -> Iterator[File]:
    """Every file once, in a fixed order, without the hidden files that systems leave behind."""
    seen = set()
    for given in paths:
        if not given.exists():
            raise UserError(f"There is no file or folder {given}. Check the path.")
        for path in sorted(given.rglob("*")) if given.is_dir() else [given]:
            named = path == given
            name = path.name if named else path.relative_to(given).as_posix()
            if named and not path.is_file():
                raise UserError(f"{given} is not an ordinary file. Save the data to a file and import that.")
            if path.is_file() and path.resolve() not in seen and (named or not _hidden(name)):
                seen.add(path.resolve())
                size = path.stat().st_size
                limit = max(files.ALWAYS_UNPACKED_BYTES, files.MAX_PACKING_RATIO * size)
                allowance = Allowance(name, min(limit, files.MAX_UNPACKED_BYTES))
                allowance.check(size)
                folder = PurePosixPath(path.absolute().parent.as_posix())
                yield from _unpack(File(name, folder, named, partial(_open_path, path), allowance, encoding), 0)


def _open_path(path: Path) -> IO[bytes]:
    return path.open("rb")


def _hidden(name: str) -> bool:
    return any(LEFT_BY_SYSTEMS.fullmatch(part) for part in PurePosixPath(name).parts)


class _Gunzipped(gzip.GzipFile):
    def __init__(self, file: File) -> None:
        self.packed = file.opener()
        super().__init__(fileobj=self.packed, mode="rb")

    def close(self) -> None:
        super().close()
        self.packed.close()


def _unpack(file: File, depth: int) -> Iterator[File]:
    start = file.start(512)
    gzipped = start.startswith(b"\x1f\x8b")
    zipped = start.startswith((b"PK\3\4", b"PK\5\6"))
    tarred = start.startswith((b"ustar\x0000", b"ustar  \0"), 257)
    if not (gzipped or zipped or tarred):
        yield file
        return
    if depth == files.MAX_ARCHIVE_DEPTH:
        raise LimitError(f"{file.name} lies in archives nested more than {depth} deep. Unpack it first.")
    if gzipped:
        inner = [replace(file, gzipped=True, opener=lambda: cast(IO[bytes], _Gunzipped(file)))]
    else:
        members = _members(file, zipped)
        if WORKBOOK_PARTS & {name for name, _ in members}:
            yield replace(file, workbook=True)
            return
        if any(name == "[Content_Types].xml" for name, _ in members):  # a Word or PowerPoint document
            yield file
            return
        inner = [
            replace(
                file,
                name=f"{file.name}/{name}",
                folder=(file.folder / file.name / name).parent,
                named=False,
                opener=opener,
                gzipped=False,
            )
            for name, opener in sorted(members, key=lambda member: member[0])
            if not _hidden(name)
        ]
    for member in inner:
        yield from _unpack(member, depth + 1)


def _members(file: File, zipped: bool) -> list[tuple[str, Callable[[], IO[bytes]]]]:
    """Each member's name and opener.

    Neither library reads past a member's declared size, so the allowance is spent before anything is unpacked.
    """
    content = file.seekable()
    try:
        if zipped:
            archive = zipfile.ZipFile(content)
            file.allowance.spend(sum(entry.file_size for entry in archive.infolist()))
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            return [(entry.filename.replace("\\", "/"), partial(archive.open, entry)) for entry in entries]
        tar = tarfile.TarFile(fileobj=content)
        parts = [part for part in tar if part.isfile()]
        file.allowance.spend(sum(part.size for part in parts))
        return [(part.name, cast(Callable[[], IO[bytes]], partial(tar.extractfile, part))) for part in parts]
    except READ_ERRORS as error:
        raise UserError(f"The archive {file.name} is damaged: {error}. Copy or export it again.") from error
