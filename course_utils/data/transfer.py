"""Getting registry files into a folder. A file gets its name only after its checksum holds."""

from __future__ import annotations

import os
import shutil
import socket
import sys
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import quote

from course_utils.data.registry import RemoteFile, Resource, resource
from course_utils.errors import CourseError
from course_utils.files import PathLike, replacing
from course_utils.messages import _

TIMEOUT_SECONDS = 5
STALL_SECONDS = 30


def _is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _mirror() -> str:
    return os.environ.get("COURSE_DATA_MIRROR", "")


def _sources(item: Resource, file: RemoteFile) -> list[str]:
    """Where to look, in order. A mirror replaces the dataset hosts, but only comes before the hub."""
    hub = [f"hub:{item.hub}"] if item.hub else []
    if _is_url(mirror := _mirror()):
        return [f"{mirror.rstrip('/')}/{quote(file.name)}", *hub]
    return [str(Path(mirror).expanduser() / file.name), *hub] if mirror else [*file.urls, *hub]


def _from_hub(repository: str, target: Path) -> None:
    import huggingface_hub as hub

    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None  # the library reads it only on import
    # Where the hub is blocked, the library would retry for over a minute. One plain request tells in seconds.
    url = hub.hf_hub_url(repository, target.name, endpoint=endpoint)
    hub.get_session().head(url, timeout=(TIMEOUT_SECONDS, hub.constants.HF_HUB_ETAG_TIMEOUT))
    hub.hf_hub_download(repository, target.name, local_dir=target.parent, endpoint=endpoint)


def _from_url(url: str, target: Path) -> None:
    from download import download

    earlier = socket.getdefaulttimeout()
    socket.setdefaulttimeout(STALL_SECONDS)  # `download` sets no timeout on the transfer itself, and would hang
    try:
        download(url, str(target), timeout=TIMEOUT_SECONDS, verbose=False, progressbar=sys.stderr.isatty())
    except RuntimeError as error:
        raise error.__context__ or error from None  # the cause, without the library's long preamble
    finally:
        socket.setdefaulttimeout(earlier)


def _transfer(source: str, target: Path) -> None:
    if source.startswith("hub:"):
        _from_hub(source.removeprefix("hub:"), target)
    elif _is_url(source):
        _from_url(source, target)
    else:
        shutil.copyfile(source, target)


def _fetch_file(item: Resource, file: RemoteFile, target: Path) -> None:
    cached = item.folder / file.name
    reason = ""
    for source in ([str(cached)] if file.is_at(cached) else []) + _sources(item, file):
        try:
            with replacing(target) as scratch:
                _transfer(source, scratch)
                if not file.is_at(scratch):
                    raise OSError(_("the checksum is wrong, so it is cut off, damaged or an error page"))
            return
        except Exception as error:  # each transfer library has its own family of errors
            reason = f"{source}: {' '.join(str(error).split())[:160]}"
    advice = (
        _(
            "Set HF_ENDPOINT to a mirror such as https://hf-mirror.com, or COURSE_MODEL to a folder that holds "
            "the model."
        )
        if item.hub
        else _("Try again, or set COURSE_DATA_MIRROR to a folder or URL that holds the file.")
    )
    raise CourseError(
        _(
            "Could not get {name} of {title} ({reason}).\n{advice}",
            name=file.name,
            title=item.title,
            reason=reason,
            advice=advice,
        )
    )


def fetch(name: str, to: PathLike | None = None) -> Path:
    """Download what is missing or damaged of a dataset or the model, into the cache or the folder `to`."""
    item = resource(name)
    folder = item.folder if to is None else Path(to).expanduser()
    for file in item.files:
        target = folder / file.name
        if not file.is_at(target):
            if to is not None and target.exists():
                raise CourseError(
                    _(
                        "{target} exists and is not the file of {title}. Move or delete it first.",
                        target=target,
                        title=item.title,
                    )
                )
            target.unlink(missing_ok=True)  # a damaged file must not count as downloaded if this try fails
            _fetch_file(item, file, target)
    return folder


def cached(name: str) -> Path:
    """The checked folder of a dataset, without touching the network: a mirror folder may fill it."""
    item = resource(name)
    if _mirror() and not _is_url(_mirror()):
        return fetch(name)
    if not all(file.is_at(item.folder / file.name) for file in item.files):
        raise CourseError(
            _("{title} is not downloaded, or is damaged. Run `course fetch {name}`.", title=item.title, name=item.name)
        )
    return item.folder


def _member(archive: Path, name: str) -> bytes:
    """The content of one regular file in a zip or tar archive, whatever folder it is wrapped in."""
    if zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            for path in zipped.namelist():
                if f"/{path}".endswith(f"/{name}"):
                    return zipped.read(path)
    else:
        with tarfile.open(archive) as tarred:
            for entry in tarred:
                if entry.isfile() and f"/{entry.name}".endswith(f"/{name}") and (file := tarred.extractfile(entry)):
                    return file.read()
    raise CourseError(_("{archive} does not hold {name}.", archive=archive, name=name))


def split_file(name: str, split: str) -> Path:
    """The file that holds one split of a registry dataset."""
    item = resource(name)
    if split not in item.splits:
        raise CourseError(
            _(
                "Name a split of {title}: {names}.",
                title=item.title,
                names=", ".join(f"{item.name}:{s}" for s in item.splits),
            )
        )
    folder, wanted = cached(name), item.splits[split]
    if all(file.name != wanted for file in item.files):
        # Only the registry names what is written, so a "../" or a link in the archive leads nowhere.
        content = _member(folder / item.files[0].name, wanted)
        if not (folder / wanted).is_file() or (folder / wanted).read_bytes() != content:
            with replacing(folder / wanted) as scratch:
                scratch.write_bytes(content)
    return folder / wanted
