# SPDX-License-Identifier: MIT
"""Runs each piece of Python that comes on stdin, and answers with what its last line gave."""

import ast
import errno
import json
import sys

names = {}
exec("import contextlib, fcntl, mmap, os, signal, stat, struct, subprocess, time\n"
     "from pathlib import Path", names)


def run(text):
    body = ast.parse(text).body
    last = body.pop().value if isinstance(body[-1], ast.Expr) else ast.Constant(None)
    exec(compile(ast.Module(body, []), "peer", "exec"), names)
    return eval(compile(ast.fix_missing_locations(ast.Expression(last)), "peer", "eval"), names)


for line in sys.stdin:
    try:
        answer = run(json.loads(line))
    except OSError as error:
        answer = "EDEADLK" if error.errno == errno.EDEADLK else errno.errorcode[error.errno]
    print(json.dumps(answer, default=str), flush=True)
