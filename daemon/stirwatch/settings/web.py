from typing import Annotated

from stirwatch.settings.base import Section, about


class WebSettings(Section):
    """The web page and its API."""

    enabled: Annotated[bool, about("Serve the page.")] = True
    host: Annotated[str, about("The address to listen on.")] = "127.0.0.1"
    port: Annotated[int, about("The port to listen on; 0 picks a free one.", ge=0, le=65535)] = 8642
