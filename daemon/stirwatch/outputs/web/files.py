"""Stored video, snapshots and masks, and nothing else. The loop never touches the disk for them.

aiohttp's FileResponse won't do: it reads with sendfile on the loop, and a hung disk stops that.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

import simplejpeg
from aiohttp import web

from stirwatch.outputs.disk_reads import on_disk
from stirwatch.outputs.web.playable import CopyFailed, PlayableCopies
from stirwatch.outputs.web.replies import from_storage, json_reply, send

_FOLDERS = ("clips", "snapshots", "masks", "activity", "segments")
_TYPES = {".mp4": "video/mp4", ".jpg": "image/jpeg", ".png": "image/png"}
_THUMBNAIL_WIDTH = 320
_CHUNK_BYTES = 256 * 1024


class Files:
    def __init__(self, root: Path, copies: PlayableCopies) -> None:
        self._root, self._copies = root, copies
        self._thumbnail_turn = asyncio.Lock()  # a page of them must leave detection its core

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/files/{path:.+}", self._file),
            web.get(r"/api/playable/{path:.+\.mp4}", self._playable),
        ]

    async def _file(self, request: web.Request) -> web.StreamResponse:
        file, size_bytes = await from_storage(self._locate, request.match_info["path"])
        if "thumbnail" not in request.query or file.suffix != ".jpg":
            return await _ranged(request, _TYPES[file.suffix], size_bytes, partial(_read, file))
        async with self._thumbnail_turn:
            jpeg = await from_storage(_thumbnail, file)
        return web.Response(body=jpeg, content_type="image/jpeg")

    async def _playable(self, request: web.Request) -> web.StreamResponse:
        file, _ = await from_storage(self._locate, request.match_info["path"])
        try:
            copy = await self._copies.copy_of(file)
        except CopyFailed as error:
            raise web.HTTPUnprocessableEntity(text=f"No copy could be made: {error}") from None
        if copy is None:
            return json_reply({}, 202)
        return await _ranged(request, _TYPES[".mp4"], copy.size_bytes, copy.read)

    def _locate(self, path: str) -> tuple[Path, int]:
        """Judges the real place of the file, after `..` and links."""
        root = self._root.resolve()
        try:
            file = (root / path).resolve()
            is_ours = file.relative_to(root).parts[0] in _FOLDERS and file.suffix in _TYPES
        except (ValueError, IndexError, RuntimeError):  # RuntimeError: a loop of links
            is_ours = False
        if not is_ours or not file.is_file():
            raise FileNotFoundError(path)
        return file, file.stat().st_size


async def _ranged(
    request: web.Request, kind: str, size_bytes: int, read: Callable[[range], bytes]
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": kind, "Accept-Ranges": "bytes"})
    wanted = range(size_bytes)
    if "Range" in request.headers:
        try:
            wanted = wanted[request.http_range]
        except ValueError:
            wanted = range(0)
        if not wanted:
            raise web.HTTPRequestRangeNotSatisfiable(
                headers={"Content-Range": f"bytes */{size_bytes}"}
            )
        response.set_status(206)
        response.headers["Content-Range"] = f"bytes {wanted[0]}-{wanted[-1]}/{size_bytes}"
    response.content_length = len(wanted)

    async def chunks() -> AsyncIterator[bytes]:
        for start in range(0, len(wanted), _CHUNK_BYTES):
            part = wanted[start : start + _CHUNK_BYTES]
            if len(chunk := await on_disk(read, part)) < len(part):
                raise OSError("the file has shrunk")
            yield chunk

    return await send(request, response, chunks(), patience_s=None)  # a player may be paused


def _read(file: Path, part: range) -> bytes:
    with file.open("rb") as opened:
        opened.seek(part.start)
        return opened.read(len(part))


def _thumbnail(file: Path) -> bytes:
    try:
        # libjpeg scales while it decodes, at a fraction of the cost of the whole picture.
        pixels = simplejpeg.decode_jpeg(file.read_bytes(), min_width=_THUMBNAIL_WIDTH, fastdct=True)
    except ValueError:
        raise FileNotFoundError(file) from None
    jpeg: bytes = simplejpeg.encode_jpeg(pixels, quality=70, colorsubsampling="420", fastdct=True)
    return jpeg
