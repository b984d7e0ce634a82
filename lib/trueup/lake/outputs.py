"""Files that trueup writes outside its tables, in a folder or at a URI."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from pyarrow import fs

from trueup.errors import UsageError


def write_text(location: str, text: str) -> None:
    """A reader sees the old file or the new one, never a part."""
    with _opened(location) as (system, path):
        system.create_dir(path.rpartition("/")[0] or "/")
        draft = f"{path}.{uuid4().hex}.tmp"
        with system.open_output_stream(draft, compression=None) as file:
            file.write(text.encode())
        try:
            system.move(draft, path)
        except OSError:
            system.delete_file(draft)
            raise


def first_bytes(location: str, count: int) -> bytes:
    """Empty where there is no such file."""
    with _opened(location) as (system, path):
        if not system.get_file_info(path).is_file:
            return b""
        with system.open_input_stream(path, compression=None) as file:
            return bytes(file.read(count))


def entries(location: str) -> set[str]:
    with _opened(location) as (system, path):
        return {entry.base_name for entry in system.get_file_info(fs.FileSelector(path, allow_not_found=True))}


def delete_file(location: str) -> None:
    with _opened(location) as (system, path):
        if system.get_file_info(path).is_file:
            system.delete_file(path)


@contextmanager
def _opened(location: str) -> Iterator[tuple[fs.FileSystem, str]]:
    try:
        is_path = Path(location).is_absolute()
        yield (fs.LocalFileSystem(), location) if is_path else fs.FileSystem.from_uri(re.sub("^s3a:", "s3:", location))
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot write to {location}: {error}") from error
