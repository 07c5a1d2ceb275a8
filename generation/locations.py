"""Where a model comes from: the Hugging Face hub, or a folder that a site administrator names."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from annotation.errors import InputError, quoted
from annotation.names import Text
from generation.jobs.redaction import redacted

HUB_ID = re.compile(r"\w[\w.\-]{0,95}(/\w[\w.\-]{0,95})?(@\w[\w.\-]{0,95})?", re.ASCII)
# Neither code nor a pickle is ever downloaded.
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
MODEL_FILES = [*SMALL_FILES, "model*.safetensors"]


def _without_key(name: str) -> str:
    if redacted(name) != name:
        raise ValueError("this holds a key or password, which belongs in the worker's environment")
    return name.strip()


# A setting of this type names a hub model. Anything else, a folder or an address, needs an administrator.
PLACE = AfterValidator(_without_key)
Location = Annotated[Text, PLACE, Field(max_length=1000)]
LOCATION_HELP = "A Hugging Face model id, with @revision if need be. Site administrators can name a folder."


def require_permission(settings: BaseModel, is_administrator: bool) -> None:
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if PLACE in field.metadata and value and not is_administrator and not HUB_ID.fullmatch(value):
            raise InputError(
                "Only a site administrator can name a folder or an address. Give a Hugging Face model id."
            )


@dataclass(frozen=True)
class Located:
    name: str
    folder: Path
    revision: str  # the hub's commit, or a digest of a folder's files


def file_digest(path: Path) -> str:
    with path.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()


def locate(name: str, revision: str = "", weights: bool = True) -> Located:
    """Only a full path is a folder: a relative one would let a model id read a worker's disk."""
    if Path(name).is_absolute():
        return _folder(name, revision)
    if not HUB_ID.fullmatch(name):
        raise InputError(f"{quoted(name, 200)} is neither a Hugging Face model id nor a folder's full path.")
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    repository, _, asked = name.partition("@")
    files = {"allow_patterns": MODEL_FILES if weights else SMALL_FILES, "ignore_patterns": "*/*"}
    try:
        folder = snapshot_download(repository, revision=revision or asked or None, **files)
    except GatedRepoError:
        raise InputError(
            f"{quoted(repository, 200)} is gated by a licence. Accept it at "
            f"https://huggingface.co/{repository}, and once access is granted, start the worker with that "
            "account's token as HF_TOKEN."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {quoted(name, 200)}. Check the name; a gated model needs its licence "
            f"accepted, and HF_TOKEN in the worker's environment. "
            f"Details: {str(error).strip().splitlines()[0]}"
        ) from None
    return Located(name, Path(folder), Path(folder).name)


def _folder(name: str, revision: str) -> Located:
    if not (folder := Path(name)).is_dir():
        raise InputError(f"There is no folder {quoted(name, 200)} on the machine that runs the job.")
    files = sorted({path for pattern in MODEL_FILES for path in folder.glob(pattern) if path.is_file()})
    found = "sha256-" + hashlib.sha256("".join(map(file_digest, files)).encode()).hexdigest()[:16]
    if revision and found != revision:
        raise InputError(f"The files in {quoted(name, 200)} have changed since the run that used them began.")
    return Located(name, folder, found)
