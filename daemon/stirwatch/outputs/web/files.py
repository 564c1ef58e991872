"""Stored clips, snapshots and masks, and nothing else."""

import asyncio
from pathlib import Path

import simplejpeg
from aiohttp import web

from stirwatch.outputs.disk_reads import on_disk

_KINDS = {("clips", ".mp4"), ("snapshots", ".jpg"), ("masks", ".png")}
_THUMBNAIL_WIDTH = 320
_CACHING = {"Cache-Control": "private, max-age=3600"}  # a stored file never changes


class Files:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._thumbnail_turn = asyncio.Lock()  # a page of them must leave detection its core

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/files/{path:.+}", self._file)]

    async def _file(self, request: web.Request) -> web.StreamResponse:
        try:
            file = await on_disk(self._locate, request.match_info["path"])
            if "thumbnail" not in request.query or file.suffix != ".jpg":
                return web.FileResponse(file, headers=_CACHING)
            async with self._thumbnail_turn:
                jpeg = await on_disk(_thumbnail, file)
        except TimeoutError as error:
            raise web.HTTPServiceUnavailable(text=f"Storage is failing: {error}") from None
        except (OSError, ValueError, RuntimeError):  # RuntimeError: a loop of links
            raise web.HTTPNotFound(text="No such stored file.") from None
        return web.Response(body=jpeg, content_type="image/jpeg", headers=_CACHING)

    def _locate(self, path: str) -> Path:
        """Judges the real place of the file, after `..` and links."""
        root = self._root.resolve()
        file = (root / path).resolve(strict=True)
        if not file.is_file() or (file.relative_to(root).parts[0], file.suffix) not in _KINDS:
            raise FileNotFoundError(path)
        return file


def _thumbnail(file: Path) -> bytes:
    # libjpeg scales while it decodes, at a fraction of the cost of the whole picture.
    pixels = simplejpeg.decode_jpeg(file.read_bytes(), min_width=_THUMBNAIL_WIDTH, fastdct=True)
    jpeg: bytes = simplejpeg.encode_jpeg(pixels, quality=70, colorsubsampling="420", fastdct=True)
    return jpeg
