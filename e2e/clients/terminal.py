"""Plays a user of `finishline run` at an interactive bash, in a pseudo-terminal.

Usage: terminal.py SCENE BINARY UPSTREAM ANSWER, where ANSWER is what the provider at UPSTREAM says.
"""

import fcntl
import os
import pty
import select
import shlex
import signal
import struct
import sys
import termios
import time
from pathlib import Path

PROMPT = "shell> "
PATIENCE = 30  # seconds; only a failing test uses them up
CTRL_C, CTRL_Z = "\x03", "\x1a"


class Terminal:
    def __init__(self) -> None:
        self.shell, self.fd = pty.fork()
        if self.shell == 0:
            # A test that runs in the background inherits these as ignored. A user's shell does not.
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            variables = {**os.environ, "PS1": PROMPT, "TERM": "dumb", "LC_ALL": "C", "HISTFILE": ""}
            os.execvpe("bash", ["bash", "--norc", "--noprofile", "--noediting", "-i"], variables)
        self.screen = ""
        self.read_up_to = 0

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def expect(self, text: str) -> None:
        deadline = time.monotonic() + PATIENCE
        while text not in self.screen[self.read_up_to :]:
            readable, _, _ = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))
            if not readable:
                sys.exit(f"{text!r} did not appear. The terminal shows:\n{self.screen}")
            self.screen += os.read(self.fd, 4096).decode(errors="replace")
        self.read_up_to = self.screen.index(text, self.read_up_to) + len(text)

    def enter(self, line: str, reply: str) -> None:
        self.type(line + "\n")
        self.expect(reply)

    def resize(self, columns: int, lines: int) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def close(self) -> None:
        os.close(self.fd)  # bash hangs up on its jobs
        os.waitpid(self.shell, 0)


def suspend_and_resume(terminal: Terminal, keys: str, answer: str) -> None:
    for _ in range(2):
        terminal.type(keys)
        terminal.expect("Stopped")
        terminal.expect(PROMPT)
        terminal.enter("echo $((6 * 7))", "42\r\n" + PROMPT)
        terminal.enter("fg", "obedient.py")
        terminal.enter("ask", answer)


def play(terminal: Terminal, scene: str, answer: str) -> None:
    last_order, status = "exit 0", 0
    match scene:
        case "tty":
            terminal.enter("tty", "[terminals 3, foreground True]")
        case "ctrl-c":
            # The kernel merges a repeated signal with one that is still pending, so one try could miss it.
            for _ in range(10):
                terminal.type(CTRL_C)
                terminal.expect("[interrupted]")
                terminal.enter("count", "[interrupts 1]")
        case "resize":
            terminal.resize(101, 37)
            terminal.expect("[101 columns, 37 lines]")
        case "ctrl-z":
            suspend_and_resume(terminal, CTRL_Z, answer)
        case "own-sigtstp":
            suspend_and_resume(terminal, "raise SIGTSTP\n", answer)
        case "own-sigstop":
            suspend_and_resume(terminal, "raise SIGSTOP\n", answer)
        case "group-sigtstp":
            suspend_and_resume(terminal, "raise-in-group SIGTSTP\n", answer)
        case "exit-status":
            last_order, status = "exit 7", 7
        case "killed":
            last_order, status = "raise SIGTERM", 128 + signal.SIGTERM
        case _:
            sys.exit(f"there is no scene {scene!r}")
    terminal.enter("ask", answer)
    terminal.enter(last_order, "nothing needed repair or recovery")
    terminal.expect(PROMPT)
    terminal.enter("echo status $?.", f"status {status}.")


def main() -> None:
    scene, binary, upstream, answer = sys.argv[1:]
    command = [sys.executable, str(Path(__file__).with_name("obedient.py"))]
    terminal = Terminal()
    try:
        terminal.expect(PROMPT)
        if scene == "ctrl-c-in-a-loop":
            sleeper = shlex.join([binary, "run", "--upstream", upstream, "--", "sh", "-c", "echo [$((1+1))]; exec sleep 60"])
            # The signal and the command's end reach finishline in either order, so one try shows little.
            for _ in range(50):
                terminal.enter(f"for i in 1 2; do {sleeper}; done", "[2]")
                terminal.type(CTRL_C)
                terminal.expect(PROMPT)
            return
        terminal.enter(shlex.join([binary, "run", "--upstream", upstream, "--", *command]), "[ready]")
        play(terminal, scene, f"[{answer}]")
    finally:
        terminal.close()


if __name__ == "__main__":
    main()
