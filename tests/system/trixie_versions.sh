#!/bin/sh
# The default suite on Python 3.13, with the numpy version of Raspberry Pi OS Trixie.
# Arguments go to pytest. $PYTHON313 names the interpreter if it isn't on PATH.
set -eu

cd "$(dirname "$0")/../.."
venv=${STIRWATCH_TREES:-$HOME/.cache/stirwatch-trees}/python3.13
[ -d "$venv" ] || "${PYTHON313:-python3.13}" -m venv "$venv"
"$venv/bin/pip" install --quiet --editable '.[dev,pi]' numpy==2.2.4
exec "$venv/bin/python" -m pytest "$@"
