"""The Human Microbiome Project's shotgun profiles, downloaded once."""

from __future__ import annotations

import hashlib
import time
import uuid
from contextlib import suppress
from pathlib import Path

import requests

from ..counts import Counts
from ..machine import cache_folder
from .reading import read_profiles

URL = (
    "https://raw.githubusercontent.com/SegataLab/hclust2/2dad3f2ea2959799338ad39e783965f6bb64233e/"
    "examples/HMP-MetaPhlAn/HMP.species.txt"
)
SHA256 = "5284fb3636e44cd6ad6737415697f8d0b3f676d6396565f73b1eeec11fc4fbf3"
SECONDS_BEFORE_TRIES = (0, 1, 4)
TIMEOUT = 20


def cached_path() -> Path:
    return cache_folder() / "habitats" / "HMP.species.txt"


def fetch() -> Path:
    """The table's place in the cache, to which it is downloaded if need be."""
    path = cached_path()
    if not (path.is_file() and _is_intact(path.read_bytes())):
        _store(_download(path), path)
    return path


def profiles_of(area: str) -> Counts:
    """The samples of one body area, as the table's STArea row spells it."""
    profiles, metadata = read_profiles(fetch())
    return profiles.take_samples((metadata["STArea"] == area).to_numpy())


def _is_intact(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


def _download(path: Path) -> bytes:
    for seconds in SECONDS_BEFORE_TRIES:
        time.sleep(seconds)
        try:
            response = requests.get(URL, timeout=TIMEOUT)
        except requests.RequestException as error:
            cause = f"the connection failed ({type(error).__name__})"
            continue
        if _is_intact(response.content):
            return response.content
        cause = "the answer was another file" if response.ok else f"HTTP {response.status_code}"
    damaged = " The file that is there now has another checksum." if path.exists() else ""
    raise ValueError(
        f"The Human Microbiome Project's profiles could not be downloaded in "
        f"{len(SECONDS_BEFORE_TRIES)} tries: {cause}. To work offline, fetch {URL} (SHA-256 "
        f"{SHA256}) elsewhere, and save it unchanged as {path}.{damaged}"
    )


def _store(content: bytes, path: Path) -> None:
    """The file appears whole or not at all, so processes need no lock."""
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        raise ValueError(
            f"The profiles cannot be saved as {path}: {error.strerror}. Set CLAWBACK_CACHE_DIR to "
            "a folder that you can write to."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()
