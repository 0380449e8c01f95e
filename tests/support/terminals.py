"""A real terminal: a shell in a tmux server of its own."""

import contextlib
import shlex
import tempfile

from support.processes import attempt, run
from support.waiting import PATIENCE, wait_for


class Terminal:
    def __init__(self, socket):
        self.command = ["tmux", "-u", "-f", "/dev/null", "-S", socket]

    def tmux(self, *arguments):
        return run(*self.command, *map(str, arguments))

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def start(self, *command):
        self.press(f"{shlex.join(map(str, command))}; echo status=$?", "Enter")

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def ask(self, variable):
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def whole_screen(self):
        """Empty while curses draws, which it ends by moving the cursor back to the last line."""
        state = "#{alternate_on} #{cursor_y}"
        *lines, last = self.screen(";", "display-message", "-p", state).splitlines(keepends=True)
        has_curses, cursor_line = map(int, last.split())
        return "" if has_curses and cursor_line < len(lines) - 1 else "".join(lines)

    def wait_until(self, condition, what, patience=PATIENCE):
        """Returns the first whole screen for which it holds."""

        def look():
            screen = self.whole_screen()
            return screen and condition(screen) and screen

        try:
            return wait_for(look, what, patience)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.screen()}") from None

    def wait_for(self, *texts):
        return self.wait_until(lambda screen: all(text in screen for text in texts), f"{texts} on the screen")


@contextlib.contextmanager
def terminal(columns=80, lines=24):
    with tempfile.TemporaryDirectory() as folder:
        opened = Terminal(f"{folder}/socket")
        opened.tmux("new-session", "-d", "-x", columns, "-y", lines, "env", "PS1=$ ", "sh")
        try:
            yield opened
        finally:
            attempt(*opened.command, "kill-server")


def port_row(screen, name):
    """The figures of a port on rdmafs-top's screen, by their headers. Empty if it has no row."""
    rows = [line.split() for line in screen.splitlines()]
    headers = next((row for row in rows if row[:2] == ["PORT", "STATE"]), [])
    row = next((row for row in rows if row[:1] == [name]), None)
    return dict(zip(headers[:7], row, strict=False)) | {"JOB": row[-1]} if row else {}
