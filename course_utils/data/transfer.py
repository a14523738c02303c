"""Getting registry files into a folder. A file gets its name only after its checksum holds."""

from __future__ import annotations

import os
import shutil
import tarfile
import zipfile
from pathlib import Path
from urllib.parse import quote

from course_utils.data.registry import RemoteFile, Resource, resource
from course_utils.data.resuming import resume, why_failed
from course_utils.errors import CourseError, DiskError
from course_utils.files import PathLike, check_writable, replacing, write_file
from course_utils.messages import N_, _

BRISK_BYTES = 2**20  # a host that brings less in ten seconds gives way to the next one
USEFUL_BYTES = 2**16  # one that brings less than this is given up


def _is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _mirror() -> str:
    return os.environ.get("COURSE_DATA_MIRROR", "")


def _urls(item: Resource, file: RemoteFile) -> list[str]:
    """Where to download from, in order. A mirror replaces the dataset hosts, but only comes before the model hubs."""
    urls = [] if _mirror() else list(file.urls)
    if _is_url(_mirror()):
        urls.append(f"{_mirror().rstrip('/')}/{quote(file.name)}")
    if item.hub:
        hugging_face = os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        urls.append(f"{hugging_face.rstrip('/')}/{item.hub}/resolve/main/{file.name}")
        modelscope = os.environ.get("COURSE_MODELSCOPE") or "https://modelscope.cn"
        if modelscope.lower() != "off":
            urls.append(f"{modelscope.rstrip('/')}/models/{item.hub}/resolve/master/{file.name}")
    return urls


def _download(urls: list[str], file: RemoteFile, target: Path) -> dict[str, str]:
    """Ask the hosts in turn, each again for as long as it gets further. Returns why each one failed, if any did."""
    partial = target.with_name(f".{target.name}.part")  # it outlives a failure, for the next run to go on from
    waiting, restarted, reasons = list(urls), set(), {}
    while waiting:
        url = waiting.pop(0)
        partial.touch()
        held = partial.stat().st_size
        try:
            resume(url, partial, BRISK_BYTES if waiting else USEFUL_BYTES)
        except DiskError:
            raise
        except Exception as error:  # requests and urllib3 each have a family of errors
            reasons[url] = why_failed(error)
            if partial.stat().st_size >= held + USEFUL_BYTES:
                waiting.append(url)
            continue
        if file.is_at(partial):
            partial.replace(target)
            break
        partial.unlink()
        reasons[url] = _("the checksum is wrong, so it is cut off, damaged or an error page")
        if held and url not in restarted:  # the fault may lie in the bytes that were there before
            restarted.add(url)
            waiting.insert(0, url)
    return reasons


def _fetch_file(item: Resource, file: RemoteFile, target: Path) -> None:
    reasons = {}
    copies = [item.folder / file.name]
    if _mirror() and not _is_url(_mirror()):
        copies.append(Path(_mirror()).expanduser() / file.name)
        reasons[str(copies[-1])] = _("it is not there, or the checksum is wrong")
    if copy := next(filter(file.is_at, copies), None):
        check_writable(target, copy.stat().st_size)
        with replacing(target) as scratch:
            shutil.copyfile(copy, scratch)
    else:
        reasons.update(_download(_urls(item, file), file, target))
    if not target.exists():
        lines = [_("Could not get {name} of {title}:", name=file.name, title=item.title)]
        lines += [f"  {source}: {reason}" for source, reason in reasons.items()]
        if item.hub:
            lines.append(_("Try again to resume, or set HF_ENDPOINT to a mirror or COURSE_MODEL to a model folder."))
        else:
            lines.append(_("Try again to resume, or set COURSE_DATA_MIRROR to a folder or URL that holds the file."))
        raise CourseError("\n".join(lines))


def fetch(name: str, to: PathLike | None = None) -> Path:
    """Download what is missing or damaged of a dataset or the model, into the cache or the folder `to`."""
    from filelock import FileLock

    item = resource(name)
    folder = item.folder if to is None else Path(to).expanduser()
    for file in item.files:
        target = folder / file.name
        if file.is_at(target):
            continue
        check_writable(target)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):  # a second process waits here, and then finds the file
            if file.is_at(target):
                continue
            if to is not None and target.exists():
                raise CourseError("{target} exists and is another file. Move or delete it first.", target=target)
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
            "{title} is not downloaded, or is damaged. Run `course fetch {name}`.", title=item.title, name=item.name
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
    raise CourseError("{archive} does not hold {name}.", archive=archive, name=name)


def split_file(name: str, split: str) -> Path:
    """The file that holds one split of a registry dataset."""
    item = resource(name)
    if split not in item.splits:
        message = N_("Name a split of {title}: {names}.")
        raise CourseError(message, title=item.title, names=", ".join(f"{item.name}:{s}" for s in item.splits))
    folder, wanted = cached(name), item.splits[split]
    if all(file.name != wanted for file in item.files):
        # Only the registry names what is written, so a "../" or a link in the archive leads nowhere.
        content = _member(folder / item.files[0].name, wanted)
        if not (folder / wanted).is_file() or (folder / wanted).read_bytes() != content:
            write_file(folder / wanted, content)
    return folder / wanted
