import shutil
import subprocess

from tests.support.needs import need


def self_signed(folder, address="127.0.0.1"):
    """Writes cert.pem and key.pem, and returns the first."""
    need(shutil.which("openssl"), "openssl")
    folder.mkdir(exist_ok=True)
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test "
        f"-addext subjectAltName=IP:{address}"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem"
