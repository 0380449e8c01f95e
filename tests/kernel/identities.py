"""Acting as somebody else without starting another program, which is slow in the guest."""

import contextlib
import ctypes
import os
import pickle
import traceback

from support.files import write
from support.processes import NOBODY

CAP_NET_ADMIN = 12
CAP_SYS_PTRACE = 19
CLONE_NEWUSER = 0x10000000

libc = ctypes.CDLL(None, use_errno=True)


def call(function, *arguments):
    if function(*arguments) != 0:
        raise OSError(ctypes.get_errno(), function.__name__)


def set_net_admin(effective):
    """For the calling thread alone."""
    version_3 = (ctypes.c_uint32 * 2)(0x20080522, 0)
    sets = (ctypes.c_uint32 * 6)()
    call(libc.capget, version_3, sets)
    sets[0] = sets[0] & ~(1 << CAP_NET_ADMIN) | effective << CAP_NET_ADMIN
    call(libc.capset, version_3, sets)


def become(uid):
    os.setgroups([])
    os.setresgid(uid, uid, uid)
    os.setresuid(uid, uid, uid)


@contextlib.contextmanager
def file_access_as(uid):
    """A file system sees this id, while the process stays root."""
    before = libc.setfsuid(uid)
    try:
        yield
    finally:
        libc.setfsuid(before)


def enter_user_namespace(id_map):
    """Only a process that stays outside may write a map of more than one id."""
    pid = os.getpid()
    entered, announce = os.pipe()
    if (mapper := os.fork()) == 0:
        try:
            os.read(entered, 1)
            write(f"/proc/{pid}/uid_map", id_map)
            write(f"/proc/{pid}/gid_map", id_map)
            os._exit(0)
        finally:
            os._exit(1)
    try:
        call(libc.unshare, CLONE_NEWUSER)
    finally:
        os.write(announce, b"!")
    assert os.waitpid(mapper, 0)[1] == 0, "the ids were not mapped"


UNPRIVILEGED = {
    "nobody": lambda: become(NOBODY),
    "root-without-net-admin": lambda: set_net_admin(False),
    "root-in-a-user-namespace": lambda: enter_user_namespace("0 0 1"),
    "root-in-an-identity-mapped-user-namespace": lambda: enter_user_namespace("0 0 4294967295"),
}


def acting_as(identity, action):
    """What action() returns in a child process that has taken one of the UNPRIVILEGED identities."""
    results, report = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with open(report, "wb") as pipe:
                try:
                    UNPRIVILEGED[identity]()
                    pickle.dump((None, action()), pipe)
                except BaseException:
                    pickle.dump((traceback.format_exc(), None), pipe)
        finally:
            os._exit(0)
    os.close(report)
    with open(results, "rb") as pipe:
        failure, result = pickle.load(pipe)
    os.waitpid(child, 0)
    assert failure is None, failure
    return result
