# SPDX-License-Identifier: MIT
"""An ordinary user on a Debian that has only its essential packages, and no network."""

import os
import shutil

from support.product import BUILD, run

NOBODY = 65534
HOME = "/home/user"


class MinimalSystem:
    """Only `home` can be written from outside, and only that outlasts a command."""

    def __init__(self, suite, home):
        self.root, self.home = (BUILD / "tests/systems" / suite).resolve(), home
        self.is_root = os.getuid() == 0
        if self.is_root:
            os.chown(home, NOBODY, NOBODY)

    def give(self, *files):
        for file in files:
            copy = shutil.copy(file, self.home)
            if self.is_root:
                os.chown(copy, NOBODY, NOBODY)

    def run(self, script):
        drop_root = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        scratch = [word for path in ("/tmp", "/var/tmp", "/dev/shm")
                   for word in ("--perms", "1777", "--tmpfs", path)]
        return run("bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent",
                   "--ro-bind", self.root, "/", "--dev", "/dev", "--proc", "/proc", *scratch,
                   "--perms", "755", "--tmpfs", "/home", "--bind", self.home, HOME,
                   "--chdir", "/", "--clearenv", "--setenv", "HOME", HOME,
                   "--setenv", "PATH", "/usr/bin:/bin", *drop_root * self.is_root,
                   "sh", "-ec", f"cd; test $(id -u) != 0\n{script}")

    def sh(self, script):
        """Returns stdout and stderr as one."""
        result = self.run(f"exec 2>&1\n{script}")
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout
