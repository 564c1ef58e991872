"""Debian trees, and what an offline install into one needs."""

import os
import pty
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path

from tests.support.needs import need

CHECKOUT = Path(__file__).parents[2]
OFFLINE = "PIP_NO_INDEX=1 PIP_FIND_LINKS=/share/wheels STIRWATCH_MODEL_URL=file:///share/model"
INSTALL = f"{OFFLINE} /share/checkout/deploy/install.sh"


def tree(name, *programs):
    need(os.geteuid() == 0, "root, to build and enter a Debian tree")
    for program in ("mmdebstrap", *programs):
        need(shutil.which(program), program)
    command = [Path(__file__).with_name("trees.sh"), name]
    environment = os.environ | {"PYTHON": sys.executable}
    return Path(subprocess.check_output(command, env=environment, text=True).strip())


def fill_share(share, python):
    """The project, and wheels of all it needs, for a system that sees this as /share.

    The wheels include the newest numpy, which the installer has to leave aside.
    """
    for name in "daemon", "segcore", "deploy", "config":
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / name, share / "checkout" / name, ignore=skipped)
    for path in CHECKOUT.iterdir():
        if path.is_file():
            shutil.copy(path, share / "checkout")
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    wanted = project["project"]["dependencies"] + project["build-system"]["requires"]
    wanted += project["project"]["optional-dependencies"]["objects"]
    if model := os.environ.get("STIRWATCH_MODEL"):
        shutil.copytree(model, share / "model")
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", share / "wheels"]
    pip += [f"--python-version={python}", "--only-binary=:all:"]
    subprocess.run([*pip, *wanted], check=True)


def _entering(root, script):
    """A shell script in the tree, with its own /proc; everything it starts ends with it."""
    enter = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", f"--root={root}"]
    return {
        "args": [*enter, "/bin/sh", "-ec", script],
        "env": {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root", "LANG": "C.UTF-8"},
    }


def run_at_terminal(root, script, answers):
    """Types each answer once its prompt has been shown. Returns all that was shown."""
    ours, theirs = pty.openpty()
    shown, answered = "", 0
    with subprocess.Popen(
        **_entering(root, script),
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    ) as process:
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "r+b", buffering=0) as terminal:
            while text := terminal.read(4096):
                shown += text.decode(errors="replace")
                if answers and answers[0][0] in shown[answered:]:
                    (_, answer), *answers = answers
                    answered = len(shown)
                    terminal.write(f"{answer}\n".encode())
    assert process.returncode == 0 and not answers, shown
    return shown


def run_in(root, script, check=True):
    done = subprocess.run(
        **_entering(root, script),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0 or not check, done.stdout
    return done
