"""A dead SSH connection neither hangs the interface nor ends a run. OpenSSH runs on a loopback port."""

import contextlib
import getpass
import json
import os
import pty
import re
import select
import shlex
import shutil
import socket
import subprocess
import sys
import termios
import time
from pathlib import Path

import psutil
import pytest

from hydrotui_engine.studies import StudyFolder
from studies import fake_engine

pytestmark = pytest.mark.slow

SSHD = shutil.which("sshd", path=os.defpath + ":/usr/sbin")
PATIENCE = 120  # s; only so that a fault fails instead of hanging

# The real command, launcher and workers. Only the physics is the fake's, whose gate holds a run open.
HYDROTUI = f"""
import os, pathlib, sys
from hydrotui.cli import main
from hydrotui_engine.studies.runner import control
pathlib.Path("pid").write_text(str(os.getpid()))
control.LAUNCHER_COMMAND = (sys.executable, {fake_engine.__file__!r})
main()
"""


def until(condition, describe=str):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.02)


@pytest.fixture
def ssh(tmp_path, require):
    """The client's command line for a server of this test's own."""
    require(SSHD and shutil.which("ssh"), "needs openssh-server and openssh-client")
    for name in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host.pub').read_text()}")
    (tmp_path / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nAuthorizedKeysFile {tmp_path}/user.pub\n"
        "PidFile none\nStrictModes no\nAuthenticationMethods publickey\nDisableForwarding yes\n"
    )
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # its service would have made this
    log = tmp_path / "sshd.log"
    log.touch()
    with subprocess.Popen([SSHD, "-D", "-f", tmp_path / "sshd_config", "-E", log]) as server:
        try:
            until(lambda: "Server listening" in log.read_text(), log.read_text)
            options = [
                "BatchMode=yes",
                "IdentitiesOnly=yes",
                "IdentityAgent=none",
                f"UserKnownHostsFile={tmp_path}/known",
            ]
            yield [
                *("ssh", "-tt", "-F", "none", "-i", tmp_path / "user", "-p", str(port)),
                *(f"-o{option}" for option in options),
                f"{getpass.getuser()}@127.0.0.1",
            ]
        finally:
            server.terminate()


class Terminal:
    def __init__(self, command, home):
        self.home, self.output = home, b""
        self.screen, line = pty.openpty()
        termios.tcsetwinsize(line, (50, 200))
        environment = os.environ | {"TERM": "xterm-256color"}
        self.client = subprocess.Popen(command, stdin=line, stdout=line, stderr=line, env=environment)
        os.close(line)

    def text(self):
        with contextlib.suppress(OSError):  # the client has ended
            while select.select([self.screen], [], [], 0)[0]:
                self.output += os.read(self.screen, 2**16)
        return re.sub(r"\x1b\[[0-9;?<>=$]*[A-Za-z]", "", self.output.decode(errors="replace"))

    def see(self, text):
        until(lambda: text in self.text(), lambda: f"{text!r} is not in:\n{self.text()[-12000:]}")

    def enter(self, text):
        os.write(self.screen, text.encode() + b"\r")

    def cut(self):
        """Kill the connection, and wait for the interface to end."""
        interface = psutil.Process(int((self.home / "pid").read_text()))
        self.client.kill()
        try:
            with contextlib.suppress(psutil.NoSuchProcess):
                until(lambda: interface.status() == psutil.STATUS_ZOMBIE, lambda: f"{interface.cpu_times()}")
        finally:
            with contextlib.suppress(psutil.NoSuchProcess):
                interface.kill()


@pytest.fixture
def connect(ssh, tmp_path):
    terminals = []

    def connect(*words, before=":"):
        passed_on = {name: value for name, value in os.environ.items() if name.startswith(("HYDROTUI_", "PYTHON"))}
        passed_on |= {"HYDROTUI_FAKE": json.dumps({"journal": str(tmp_path / "journal")}), "LANG": "C.UTF-8"}
        command = ["env", *map("=".join, passed_on.items()), sys.executable, "-c", HYDROTUI, *words]
        script = f"cd {shlex.quote(str(tmp_path))} && {before} && exec {shlex.join(command)}"
        terminals.append(Terminal([*ssh, script], tmp_path))
        return terminals[-1]

    yield connect
    for terminal in terminals:
        terminal.client.kill()
        terminal.client.wait()
        os.close(terminal.screen)


def test_a_run_outlives_its_connection_and_every_later_hydrotui_finds_it(connect, tmp_path):
    session, gate = tmp_path / "sessions/first", tmp_path / "gate"
    session.mkdir(parents=True)
    (session / "study.toml").write_text("events = 40\nlauncher.workers = 1\nhydro.backend = 'cpu'\n")
    (tmp_path / "journal").touch()
    gate.write_text("10")

    first = connect("--workspace", "sessions/first")
    first.see("Type /run")
    first.enter("/run")
    first.see("10/40")
    run = StudyFolder(session / "runs/001")
    launcher = run.status().launcher
    first.cut()

    second = connect(before="trap '' HUP")  # a new session, whose hang-up signal will never come
    for text in ("sessions/first/runs/001 is still going", "10/40", "events/min", " left"):
        second.see(text)
    second.enter("/cancel")
    second.see("only watches it")
    second.cut()

    bar = connect("status", "--watch")
    for text in ("Found sessions/first/runs/001", "━", "10 of 40 events done", "a minute", " left"):
        bar.see(text)
    bar.enter("\x03")
    bar.see("study: running")
    assert run.status().launcher == launcher

    last = connect("--continue", "--workspace", "sessions/first")
    last.see("10/40")
    gate.unlink()
    last.see("runs/001 done: 40 of 40 events, 0 failed")
    last.enter("/quit")
    last.see("To come back")
    assert len((tmp_path / "journal").read_text().splitlines()) == 40
