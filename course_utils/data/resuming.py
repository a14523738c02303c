"""One try at downloading an address, which goes on from the bytes that a partial file already holds."""

from __future__ import annotations

import os
import time
from http import HTTPStatus
from pathlib import Path

from course_utils.files import check_writable, filling
from course_utils.messages import _

CONNECT_SECONDS = 5
SILENCE_SECONDS = 10


def _patience() -> float:
    """The seconds that a host may stay silent. Hugging Face's two settings lengthen them, up to an hour."""
    asked = [os.environ.get(name, "") for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT")]
    longest = max([SILENCE_SECONDS, *(int(seconds) for seconds in asked if seconds.isdecimal())])
    return min(longest, 3600)


def why_failed(error: Exception) -> str:
    """What went wrong in `resume`, in the user's words. A certificate's fault keeps the library's, which name it."""
    import requests
    import urllib3

    if isinstance(error, requests.HTTPError):
        return _("the host answered with error {code}", code=error.response.status_code)
    if isinstance(error, (requests.Timeout, urllib3.exceptions.TimeoutError)):
        return _("the connection timed out")
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return _("the transfer broke off")
    if isinstance(error, requests.exceptions.ProxyError):
        return _("the proxy can't be used. Check your proxy settings")
    if isinstance(error, requests.ConnectionError) and not isinstance(error, requests.exceptions.SSLError):
        return _("the host can't be reached")
    return str(error).rpartition("Caused by ")[2][:160]  # not a message: urllib3's


def resume(url: str, partial: Path, least_bytes: int) -> None:
    """Complete `partial`, or raise. A host is left when a spell of patience brings fewer than `least_bytes`."""
    import requests
    from tqdm import tqdm

    patience = _patience()
    headers = {"Accept-Encoding": "identity"}
    if held := partial.stat().st_size:
        headers["Range"] = f"bytes={held}-"
    with requests.get(url, headers=headers, stream=True, timeout=(CONNECT_SECONDS, patience)) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to send
        response.raise_for_status()
        if "text/html" in response.headers.get("Content-Type", ""):
            raise OSError(_("a web page came in its place, perhaps your network's sign-in page"))
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            held = 0  # this host sends only whole files
        total = held + int(response.headers.get("Content-Length", 0))
        check_writable(partial, total - held)
        bar = tqdm(initial=held, total=total, unit="B", unit_scale=True, leave=False, disable=None)
        with bar, filling(partial.parent, partial.parent), partial.open("ab" if held else "wb") as file:
            deadline, received = time.monotonic() + patience, 0
            while block := response.raw.read1(2**20):  # whatever has arrived: `read` would wait for a full block
                bar.update(file.write(block))
                received += len(block)
                if received >= least_bytes:
                    deadline, received = time.monotonic() + patience, 0
                elif time.monotonic() > deadline:
                    raise OSError(_("the host is too slow"))
