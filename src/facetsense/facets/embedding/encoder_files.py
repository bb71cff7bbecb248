"""The files of a sentence encoder, in a folder or on Hugging Face. Cached ones need no network."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from platformdirs import user_cache_path

from facetsense.errors import needs_extra

_HUB_TIMEOUT = 10  # seconds


@dataclass(frozen=True)
class Repository:
    place: Path | str  # a folder, or a name on the hub
    files: tuple[str, ...]
    revision: str | None = None  # the hub's commit

    @classmethod
    def in_folder(cls, folder: Path, revision: str | None = None) -> Self:
        paths = (*folder.glob("*"), *folder.glob("*/*"))
        files = (path.relative_to(folder).as_posix() for path in paths if path.is_file())
        return cls(folder, tuple(files), revision)

    @classmethod
    def on_hub(cls, name: str) -> Self:
        """The list of files is kept, since the hub's cache cannot tell which a model lacks."""
        listing = user_cache_path("facetsense") / f"{quote(name, safe='')}.json"
        with suppress(OSError, ValueError):  # missing, or half written
            revision, *files = json.loads(listing.read_bytes())
            return cls(name, tuple(files), revision)
        hub = _hub()
        try:
            info = hub.model_info(name, timeout=_HUB_TIMEOUT)
        except Exception:  # its kinds differ with the hub's version and its HTTP client
            if (cached := cls.cached(name)) is None:
                raise
            return cached
        files = [file.rfilename for file in info.siblings]
        with suppress(OSError):  # the cache may be read-only
            listing.parent.mkdir(parents=True, exist_ok=True)
            listing.write_text(json.dumps([info.sha, *files]))
        return cls(name, tuple(files), info.sha)

    @classmethod
    def cached(cls, name: str, cache: Path | None = None) -> Self | None:
        """Whatever has been downloaded of a model, by any program."""
        found = _hub().try_to_load_from_cache(name, "config.json", cache_dir=cache)
        if not isinstance(found, str):
            return None
        return cls.in_folder(snapshot := Path(found).parent, snapshot.name)

    def path(self, file: str) -> Path:
        if isinstance(self.place, Path):
            return self.place / file
        found = _hub().try_to_load_from_cache(self.place, file, revision=self.revision)
        if not isinstance(found, str):
            found = _hub().hf_hub_download(self.place, file, revision=self.revision)
        return Path(found)

    def text(self, file: str) -> str:
        """Empty if there is no such file."""
        return self.path(file).read_text("utf-8") if file in self.files else ""

    def json(self, file: str) -> Any:
        return json.loads(self.text(file) or "{}")


def _hub() -> Any:
    with needs_extra("encoder"):
        import huggingface_hub
    return huggingface_hub
