# SPDX-License-Identifier: MIT
"""Runs in a guest for test_run.py, tries what ordinary programs do, and prints what it saw."""

import errno
import json
import mmap
import os
import socket
import sys
import tempfile
import time


def write(path):
    with open(path, "w") as file:
        file.write("from the guest")
    return "written"


def read(path):
    with open(path) as file:
        return file.read()


def use_unlinked_file(directory):
    with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
        file.write(b"0123456789")
        file.truncate(4)
        file.seek(0)
        return [os.fstat(file.fileno()).st_size, file.read().decode()]


def share_mapping():
    """A child stores through the mapping, and nobody calls msync()."""
    with open("mapped", "w+b") as file:
        file.truncate(8192)
        mapping = mmap.mmap(file.fileno(), 8192)
    if os.fork() == 0:
        mapping[4096:4101] = b"child"
        os._exit(0)
    os.wait()
    return mapping[4096:4101].decode()


def use_loopback():
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()) as client:
            client.sendall(b"ping")
            return server.accept()[0].recv(4).decode()


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except OSError as error:
        return errno.errorcode[error.errno]


def main():
    request = json.load(sys.stdin)
    json.dump({
        "time": time.time(),
        "arguments": sys.argv[1:],
        "environment": read("/proc/self/environ").split("\0")[:-1],
        "identity": [os.getuid(), os.getgid(), sorted(os.getgroups())],
        "umask": os.umask(0o22),
        "cwd": os.getcwd(),
        "release": os.uname().release,
        "read": {path: attempt(read, path) for path in request["read"]},
        "write": {path: attempt(write, path) for path in request["write"]},
        "unlinked": {path: attempt(use_unlinked_file, path) for path in request["unlinked"]},
        "mapping": attempt(share_mapping),
        "loopback": attempt(use_loopback),
        "terminal": attempt(lambda: os.ttyname(os.openpty()[1])),
    }, sys.stdout)


main()
