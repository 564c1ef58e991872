"""Has FFmpeg check a network camera's certificate, and says what was wrong with one it refused."""

import socket
import ssl

from stirwatch.settings.camera_url import CameraUrl
from stirwatch.settings.source import SourceSettings


def tls_options(url: CameraUrl, source: SourceSettings) -> dict[str, str]:
    if not url.is_encrypted:
        return {}
    if not source.check_certificate:
        return {"tls_verify": "0"}
    # PyAV's own FFmpeg looks for authorities where the machine that built it kept them.
    authorities = source.ca_file or ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": str(authorities)} if authorities else {})


def certificate_fault(url: CameraUrl, source: SourceSettings) -> str | None:
    """FFmpeg reports only an I/O error, so shake hands again to learn why. Nothing is sent."""
    if not (url.is_encrypted and source.check_certificate):
        return None
    try:
        context = ssl.create_default_context(cafile=source.ca_file)
    except OSError as error:
        return f"can't be checked against source.ca_file: {error.strerror}"
    try:
        with socket.create_connection((url.host, url.port), source.timeout_s) as connection:
            context.wrap_socket(connection, server_hostname=url.host).close()
    except ssl.SSLCertVerificationError as error:
        return (
            f"has a certificate that can't be trusted ({error.verify_message}): "
            "give its certificate as source.ca_file, or set source.check_certificate to false"
        )
    except OSError:
        pass
    return None
