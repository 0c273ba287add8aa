"""The command that terminal.py puts under `finishline run`. It obeys one order a line."""

import json
import os
import signal
import sys
import urllib.request


def say(text: str) -> None:
    os.write(1, f"[{text}]\n".encode())  # print may not be called from a signal handler


def ask_model() -> str:
    body = {"model": "fake-model", "messages": [{"role": "user", "content": "Hi"}]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    headers = {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as response:
        return str(json.load(response)["choices"][0]["message"]["content"])


def count_interrupts(signals: int) -> int:
    """Returns the number of SIGINTs since the last count.

    finishline passes signals on in order, so once our SIGUSR1 has come back, so has any SIGINT that it repeated.
    """
    os.kill(os.getppid(), signal.SIGUSR1)
    seen = b""
    while signal.SIGUSR1 not in seen:
        seen += os.read(signals, 64)
    return seen.count(signal.SIGINT)


def main() -> None:
    # Python may run one handler for two signals, but writes a byte to this pipe for each.
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGUSR1, lambda *_: None)
    signal.signal(signal.SIGINT, lambda *_: say("interrupted"))
    signal.signal(signal.SIGWINCH, lambda *_: say("{} columns, {} lines".format(*os.get_terminal_size())))
    say("ready")
    for line in sys.stdin:
        match line.split():
            case ["tty"]:
                say(f"terminals {sum(map(os.isatty, range(3)))}, foreground {os.tcgetpgrp(0) == os.getpgrp()}")
            case ["ask"]:
                say(ask_model())
            case ["count"]:
                say(f"interrupts {count_interrupts(signals)}")
            case ["raise", name]:
                os.kill(os.getpid(), signal.Signals[name])
            case ["raise-in-group", name]:
                os.killpg(os.getpgrp(), signal.Signals[name])
            case ["exit", status]:
                sys.exit(int(status))


if __name__ == "__main__":
    main()
