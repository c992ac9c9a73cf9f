"""Every read, write, lock, draft and rename in a project. None of them follows a link that the repository holds.

A link that git does not track is the user's own, and is followed.
"""

import errno
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gsd_journal.adapters.disk import drafts
from gsd_journal.adapters.git.layout import git_dir_of, top_of
from gsd_journal.adapters.git.tracking import being_written, tracked
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Invalid, NotFound, TooLarge, Unavailable

AnyPath = Path | str
_MOST_LINKS = 40
_SWAPPED = f".swapped{drafts.SUFFIX}"
_SAVING_SECONDS = 0.5
"""The longest that an editor is taken to pause in the middle of a save."""


class ForeignLink(PermissionError, Unavailable):
    """A path leads through a link that came with the repository. `filename` is that link."""

    def __str__(self) -> str:
        return f"{self.filename}: {self.strerror}."


def global_folder() -> str:
    """Where the user's own settings are, and GSD Pi's projects that `.gsd` links to."""
    return os.path.expanduser(os.environ.get("GSD_HOME") or "~/.gsd")


def real(path: AnyPath) -> str:
    """Where a path leads. Every function here asks this first, and so must whoever hands a path to another program."""
    whole = os.fspath(path)
    left = (whole if whole.startswith("/") else f"{os.getcwd()}/{whole}").split("/")[::-1]
    reached, links = "", 0
    while left:
        if (name := left.pop()) in ("", ".", ".."):
            reached = reached.rpartition("/")[0] if name == ".." else reached
            continue
        try:
            target = os.readlink(f"{reached}/{name}")
        except OSError:
            reached += f"/{name}"
            continue
        except UnicodeEncodeError:
            raise OSError(errno.EILSEQ, "this locale cannot spell its name; use a UTF-8 one", whole) from None
        _require_users(Path(f"{reached}/{name}"))
        if (links := links + 1) > _MOST_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), whole)
        left += target.split("/")[::-1]
        reached = "" if target.startswith("/") else reached
    return reached or "/"


def _require_users(link: Path) -> None:
    top = top_of(link.parent)
    git_dir, name = top and git_dir_of(top), str(link.relative_to(top or "/"))
    arriving = git_dir and being_written(git_dir, link)  # asked first, since git may finish at any moment
    held = tracked(top, git_dir, (name,)) if top and git_dir else None
    if arriving and not held:
        why = "it is a symlink that git may be checking out. Wait for git to finish"
    elif held:
        why = "it is a symlink that git tracks, and gsd follows none. Use git rm on it, with --cached if it is your own"
    elif held is None and _among_plans(link):  # as in a downloaded archive
        why = "it is a symlink, and outside git there is no telling who made it. Put the real thing in its place"
    else:
        return
    raise ForeignLink(errno.EACCES, why, str(link))


def _among_plans(path: Path) -> bool:
    users = path.is_relative_to(os.path.realpath(global_folder()))
    return not (users or {".gsd", ".planning"}.isdisjoint(path.parent.parts))


def _entry(path: AnyPath) -> str:
    """As `real`, for what acts on a link itself."""
    folder, name = os.path.split(path)
    return f"{real(folder)}/{name}"


def is_file(path: AnyPath) -> bool:
    """Whether there is a file that can be reached."""
    try:
        return os.path.isfile(real(path))
    except OSError:
        return False


def names(folder: AnyPath) -> list[str]:
    """What is in a folder, which need not exist."""
    try:
        return os.listdir(real(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def entries(folder: AnyPath) -> list[os.DirEntry[str]]:
    return list(os.scandir(real(folder)))


def walk(folder: AnyPath, passing_over: str = "") -> Iterator[str]:
    """The files and links below a folder, relative to it. No link below it is entered."""
    with suppress(ForeignLink):
        top = real(folder)
        for place, folders, others in os.walk(top):
            above = place[len(top) + 1 :]
            folders[:] = (name for name in folders if os.path.join(above, name) != passing_over)
            links = (name for name in folders if os.path.islink(f"{place}/{name}"))
            yield from (os.path.join(above, name) for name in (*others, *links))


def reading(path: AnyPath) -> BinaryIO:
    real(path)  # and then the path itself is opened, as /dev/stdin leads to no name
    return open(path, "rb")


def read(path: AnyPath, most: int = -1, start: int = 0) -> bytes | None:
    """A file's bytes, or nothing if there is no such file."""
    try:
        with reading(path) as file:
            file.seek(start)
            # Asked for `most` bytes, Python would set that much memory aside for a file of any size.
            return file.read(most if os.fstat(file.fileno()).st_size - start > most else -1)
    except FileNotFoundError:
        return None


def await_save(path: AnyPath) -> None:
    """Let an editor finish that is writing in place: a file that has just changed and ends in no line may be half."""
    with suppress(OSError):
        for _ in range(100):
            found = os.stat(real(path))
            last = read(path, start=max(0, found.st_size - 1))
            if (last and last[-1:] in b"\r\n") or abs(time.time() - found.st_mtime) > _SAVING_SECONDS:
                return
            time.sleep(0.01)


@contextmanager
def reader() -> Iterator[Callable[[str], bytes | None]]:
    """`read` for many files. Their folder is checked once and held open, so that no link can take its place."""
    held: dict[str, int] = {}

    def let_go() -> None:
        while held:
            os.close(held.popitem()[1])

    def read_next(path: str) -> bytes | None:
        folder, _, name = path.rpartition("/")
        try:
            if folder not in held:
                let_go()
                held[folder] = os.open(real(folder), os.O_RDONLY | os.O_DIRECTORY)
            file = os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=held[folder])
            try:
                return b"".join(iter(lambda: os.read(file, 1 << 16), b""))
            finally:
                os.close(file)
        except (OSError, UnicodeEncodeError):  # a link, a folder that was replaced, or nothing at all
            let_go()
            return read(path)

    try:
        yield read_next
    finally:
        let_go()


def read_stream(stream: BinaryIO, name: object, limit: int, encoding: str = "utf-8-sig") -> str:
    data = b""
    while len(data) <= limit and (chunk := stream.read(max(len(data), 1 << 16))):
        data += chunk
    if len(data) > limit:
        raise TooLarge(f"{name} is larger than the limit of {limits.spell(limit)}. Shorten it, or split it.")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def read_text(path: AnyPath, limit: int, encoding: str = "utf-8-sig") -> str:
    """A file's text with its own line ends. The encoding `utf-8` keeps a BOM as well."""
    try:
        with reading(path) as stream:
            return read_stream(stream, path, limit, encoding)
    except ForeignLink:
        raise
    except OSError as error:
        kind = NotFound if isinstance(error, FileNotFoundError) else Unavailable
        raise kind(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def make_folder(path: AnyPath) -> None:
    os.makedirs(real(path), exist_ok=True)


def descriptor(path: AnyPath, flags: int) -> int:
    """Open a file. One that may be created gets its folder too, which `git clean` can take at any moment."""
    place = real(path)
    try:
        return os.open(place, flags, 0o666)
    except FileNotFoundError:
        if not flags & os.O_CREAT:
            raise
    make_folder(os.path.dirname(place))
    return os.open(place, flags, 0o666)


def appending(path: AnyPath) -> BinaryIO:
    return open(descriptor(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), "ab", buffering=0)


def write(path: AnyPath, data: bytes, *, durable: bool = False, mode: int | None = None) -> None:
    """Write in place. A file that others may be reading is given to `replace`."""
    with open(descriptor(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), "wb") as file:
        if mode is not None:
            os.fchmod(file.fileno(), mode)
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def replace(path: AnyPath, data: bytes, scratch: AnyPath | None = None, *, mode: int | None = None) -> None:
    """Put `data` at `path` in one step. A draft in `scratch` leaves nothing for git to see after a crash.

    Without `scratch` it is a person's file: the draft stands beside it, and takes its permissions.
    """
    target = real(path)
    if scratch is None and mode is None:
        with suppress(FileNotFoundError):
            mode = stat.S_IMODE(os.stat(target).st_mode)
    try:
        with drafts.replacing(target, scratch) as draft:
            write(draft, data, mode=mode)
    except OSError as error:
        if scratch is None or error.errno not in (errno.EXDEV, errno.ENOENT):
            raise OSError(error.errno, error.strerror, target) from None
        replace(target, data, mode=mode)  # the scratch folder is on another disk, or was cleaned away


def replace_if(path: AnyPath, seen: bytes | None, data: bytes, scratch: AnyPath) -> bool:
    """As `replace`, for a file that a person may save at any moment. Say whether it still held what was `seen`.

    If not, it stays as it is. Editors take no lock, so the file is looked at once more after it has left its place.
    Those who share `scratch` must take turns.
    """
    target = real(path)
    try:
        with suppress(OSError):  # the plain way below has its cures, or else says what is wrong
            drop_swapped(scratch)
            write(draft := f"{scratch}/{_SWAPPED}", data)
            if seen is None:
                os.link(draft, target)
                return True
            if read(target) == seen and drafts.exchange(draft, target):
                if not (unchanged := read(draft) == seen) and not drafts.exchange(draft, target):
                    os.replace(draft, target)
                return unchanged
    finally:
        drop_swapped(scratch)
    if unchanged := read(target) == seen:
        replace(target, data, scratch)
    return unchanged


def drop_swapped(scratch: AnyPath) -> None:
    """A kill in `replace_if` can leave the old text there, and that may be the one with a redacted secret."""
    with suppress(OSError):
        delete(f"{scratch}/{_SWAPPED}")


def move(source: AnyPath, target: AnyPath) -> None:
    """Rename a file, a folder or a link itself, also to another disk."""
    import shutil

    make_folder(os.path.dirname(target))
    shutil.move(_entry(source), _entry(target))


def copy(source: AnyPath, target: AnyPath) -> None:
    """Copy a file with its permissions and times, or a link itself."""
    import shutil

    make_folder(os.path.dirname(target))
    shutil.copy2(_entry(source), _entry(target), follow_symlinks=False)


def hard_link(source: AnyPath, target: AnyPath, *, replacing: bool = True) -> None:
    """Give a file, or a link itself, a second name."""
    make_folder(os.path.dirname(target))
    if not (replacing and os.path.lexists(target)):
        os.link(_entry(source), _entry(target), follow_symlinks=False)
        return
    with drafts.replacing(_entry(target)) as draft:
        os.link(_entry(source), draft, follow_symlinks=False)
    delete(draft)  # a rename does nothing where both names are one file already


def symlink(target: AnyPath, link: AnyPath) -> None:
    os.symlink(target, _entry(link))


def delete(path: AnyPath) -> None:
    """Delete a file, a link itself, or a folder with all that is in it. It need not exist."""
    entry = _entry(path)
    if os.path.isdir(entry) and not os.path.islink(entry):
        import shutil

        shutil.rmtree(entry)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(entry)


def delete_if_empty(folder: AnyPath) -> None:
    with suppress(OSError):
        os.rmdir(_entry(folder))


def touch(path: AnyPath) -> None:
    os.utime(real(path))


@contextmanager
def temporary_folder(inside: AnyPath | None = None) -> Iterator[Path]:
    from tempfile import TemporaryDirectory

    if inside:
        make_folder(inside)
    with TemporaryDirectory(dir=inside and real(inside), ignore_cleanup_errors=True) as folder:
        yield Path(folder)
