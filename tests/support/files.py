"""File access with exactly the system calls that it shows, and errors as values."""

import errno
import os


def read_to_end(descriptor, piece=1 << 17):
    return b"".join(iter(lambda: os.read(descriptor, piece), b""))


def read_bytes(path, piece=1 << 17):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return read_to_end(descriptor, piece)
    finally:
        os.close(descriptor)


def read_text(path):
    return os.fsdecode(read_bytes(path))


def write(path, text):
    """One write to an existing file, opened as a shell's `>` opens it."""
    data = os.fsencode(text)
    descriptor = os.open(path, os.O_WRONLY | os.O_TRUNC)
    try:
        assert os.write(descriptor, data) == len(data)
    finally:
        os.close(descriptor)


def outcome(action, *arguments):
    """What action(*arguments) returns, or the name of its errno, such as "EINVAL"."""
    try:
        return action(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
