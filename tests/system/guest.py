"""Debian with systemd as PID 1 under QEMU, without a network, taking commands through a folder."""

import subprocess
import time
from types import SimpleNamespace

# Emulation is ten to twenty times slower than the machine itself.
PATIENCE_S = 600
AGENT = """\
while :; do
    if [ -e /share/command ]; then
        mv /share/command /share/running
        sh -e /share/running > /share/output 2>&1 < /dev/null
        echo $? > /share/status.new
        mv /share/status.new /share/status
    fi
    sleep 0.5
done
"""
START_AGENT = (
    "mkdir -p /share; mount -t 9p -o trans=virtio,msize=512000 share /share; sh /share/agent"
)


class Guest:
    def __init__(self, share):
        self.share = share

    def boot(self, tree):
        """Returns QEMU's process."""
        image = self.share.with_name("root.img")
        subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", tree, image, "5G"], check=True)
        (self.share / "agent").write_text(AGENT)
        kernel_line = (
            "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off "
            "systemd.default_timeout_start_sec=600 systemd.unit=multi-user.target "
            f"systemd.wants=kernel-command-line.service systemd.run=\"sh -c '{START_AGENT}'\""
        )
        options = {
            "-accel": "tcg",
            "-cpu": "Westmere",
            "-smp": "2",
            "-m": "2048",
            "-nic": "none",
            "-display": "none",
            "-serial": f"file:{self.share.with_name('console.log')}",
            "-kernel": next(tree.glob("boot/vmlinuz-*")),
            "-initrd": next(tree.glob("boot/initrd.img-*")),
            "-append": kernel_line,
            "-drive": f"file={image},format=raw,if=virtio,cache=unsafe",
            "-virtfs": f"local,path={self.share},mount_tag=share,security_model=none",
        }
        words = [word for option in options.items() for word in option]
        return subprocess.Popen(["nice", "qemu-system-x86_64", "-no-reboot", *words])

    def attempt(self, script, timeout_s=PATIENCE_S):
        status = self.share / "status"
        status.unlink(missing_ok=True)
        (self.share / "command.new").write_text(script)
        (self.share / "command.new").rename(self.share / "command")
        deadline_s = time.monotonic() + timeout_s
        while not status.exists():
            assert time.monotonic() < deadline_s, f"no end to: {script}"
            time.sleep(0.2)
        output = (self.share / "output").read_text().strip()
        return SimpleNamespace(status=int(status.read_text()), output=output)

    def run(self, script, timeout_s=PATIENCE_S):
        done = self.attempt(script, timeout_s)
        assert done.status == 0, f"{script}\n{done.output}"
        return done.output

    def wait_for(self, condition):
        """Repeats a shell command until it succeeds, and returns what it then printed."""
        loop = f"for try in $(seq 90); do if {condition}; then exit; fi; sleep 2; done"
        return self.run(f"{loop}; journalctl -n 40 -u 'stirwatch*'; false", 3 * PATIENCE_S)

    def write(self, path, text):
        self.run(f"cat > {path} <<'END'\n{text}\nEND")
