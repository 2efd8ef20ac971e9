# SPDX-License-Identifier: MIT
"""In new network and mount namespaces: a host with a stub resolver and a server, both on loopback.

Its /etc/resolv.conf is a link into /run, as under systemd-resolved. It lasts until stdin ends.
"""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

SIOCSIFFLAGS, IFF_UP = 0x8914, 1
KNOWN_NAME, TYPE_A = b"\x04shop\x07example\x04test\0", b"\0\1"


def replace_etc(etc):
    etc.mkdir()
    for name in "passwd", "group", "ld.so.cache", "services":
        shutil.copy(f"/etc/{name}", etc)
    (etc / "nsswitch.conf").write_text("hosts: files dns\n")
    (etc / "hosts").write_text("127.0.0.1 localhost\n::1 localhost ip6-localhost\n192.0.2.9 listed")
    (etc / "resolv.conf").symlink_to("../run/stub.conf")
    subprocess.run(["mount", "-n", "-t", "tmpfs", "none", "/run"], check=True)
    Path("/run/stub.conf").write_text("nameserver ::1\nnameserver 127.0.0.53\nsearch example.test")
    subprocess.run(["mount", "-n", "--bind", etc, "/etc"], check=True)


def resolve(server):
    while True:
        query, client = server.recvfrom(512)
        question = query[12:query.index(0, 12) + 5]
        known = question.startswith(KNOWN_NAME + TYPE_A)
        head = query[:2] + struct.pack(">5H", 0x8180, 1, known, 0, 0)
        answer = struct.pack(">3HIH4B", 0xc00c, 1, 1, 60, 4, 192, 0, 2, 7)
        server.sendto(head + question + answer * known, client)


def greet(server):
    while True:
        with server.accept()[0] as client:
            client.sendall(b"from the host\n")


resolver = socket.socket(type=socket.SOCK_DGRAM)
fcntl.ioctl(resolver, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
resolver.bind(("127.0.0.53", 53))
threading.Thread(target=resolve, args=[resolver], daemon=True).start()
threading.Thread(target=greet, args=[socket.create_server(("127.0.0.1", 7000))],
                 daemon=True).start()
replace_etc(Path(sys.argv[1]))
print(os.getpid(), flush=True)
sys.stdin.read()
