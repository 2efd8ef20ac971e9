# SPDX-License-Identifier: MIT
"""The parts of bench_accuracy.py."""
