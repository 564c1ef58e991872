import argparse
import hashlib
import http.client
import os
import tempfile
import urllib.request
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from stirwatch.model.errors import StirwatchError
from stirwatch.settings.objects import MAX_FILE_BYTES, NO_NCNN, SHA256, fetch_folder, files_fault

_COMMIT = "50473cd155cb088aa4a99e64ff6a4b3c24fa07e1"
MAKERS_URL = f"https://raw.githubusercontent.com/dog-qiuqiu/FastestDet/{_COMMIT}/example/ncnn"
_PATIENCE_S = 20.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--to",
        type=Path,
        metavar="FOLDER",
        default=fetch_folder(),
        help="another folder, to name in objects.model (default: %(default)s)",
    )
    parser.add_argument(
        "--from",
        dest="url",
        metavar="URL",
        default=os.environ.get("STIRWATCH_MODEL_URL") or MAKERS_URL,
        help="a mirror's folder (default: $STIRWATCH_MODEL_URL, or else the maker's on GitHub)",
    )


def run(args: argparse.Namespace) -> int:
    folder: Path = args.to
    if files_fault(folder):
        _store({name: _download(args.url, name) for name in SHA256}, folder)
        print(f"Fetched FastestDet (by xuehao.ma, BSD 3-Clause licence) into {folder}")
        print("A camera that is running takes it up with its next reload.")
    else:
        print(f"The object model is already in {folder}")
    if not find_spec("ncnn"):
        print(f"It can't be used yet: {NO_NCNN}")
    return 0


def _download(folder_url: str, name: str) -> bytes:
    try:
        host = urlsplit(folder_url).hostname or "the mirror"
        with urllib.request.urlopen(
            f"{folder_url.rstrip('/')}/{name}", None, _PATIENCE_S
        ) as answer:
            data: bytes = answer.read(MAX_FILE_BYTES)
    except (ValueError, http.client.InvalidURL):
        raise StirwatchError("give the mirror as an address like https://host/folder") from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise StirwatchError(f"can't fetch {name} from {host}: {cause}") from None
    if hashlib.sha256(data).hexdigest() != SHA256[name]:
        raise StirwatchError(f"{name} from {host} has the wrong SHA-256, so nothing was installed")
    return data


def _store(files: dict[str, bytes], folder: Path) -> None:
    os.umask(0o022)  # the service reads what root has fetched
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            for name, data in files.items():
                with Path(scratch, name).open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            for name in files:
                Path(scratch, name).replace(folder / name)
    except OSError as error:
        raise StirwatchError(f"can't write in {folder}: {error.strerror}") from None
