"""When the library compiles, and what it says of that."""

import os
import shutil
import subprocess
import sys

import numba
import pytest
from support import ROOT

from allfolds.numerics import simd

NOTICE = "allfolds is compiling its loops for this model, which happens only once.\n"

SCRIPT = """
from allfolds.numerics.simd import aligned
aligned(1, 16)
print(aligned.stats.cache_hits.total())
"""


def test_a_copy_elsewhere_compiles_only_after_an_edit(tmp_path):
    def is_cached(sources):
        own = {"PYTHONPATH": str(sources), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return int(subprocess.check_output([sys.executable, "-c", SCRIPT], env=os.environ | own))

    copy = shutil.copytree(ROOT / "src", tmp_path / "src")
    assert not is_cached(ROOT / "src")
    assert is_cached(copy)
    with (copy / "allfolds/numerics/simd.py").open("a") as file:
        file.write("EDITED = True\n")
    assert not is_cached(copy)


def stderr_of(script, cache, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)} | variables
    command = [sys.executable, "-c", script]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stderr


def test_compiling_is_announced_once_and_loading_is_not(tmp_path):
    script = """
import numba
from allfolds.numerics.saddle_point import log_rising
numba.njit(lambda: "the user's own")()
log_rising(1, 2)
"""
    assert stderr_of(script, tmp_path) == NOTICE
    assert stderr_of(script, tmp_path) == ""


def test_without_a_cache_the_notice_says_how_to_get_one(tmp_path):
    (tmp_path / "file").touch()
    assert "in every run, until NUMBA_CACHE_DIR" in stderr_of(SCRIPT, tmp_path / "file")


def test_the_notice_clears_a_progress_bar_which_is_then_drawn_below_it(tmp_path):
    script = """
from allfolds.numerics import simd, threads
threads.QUIET_SECONDS = 0
with threads.Workers(1, "label") as workers:
    workers.advance(1)
    simd.aligned(1, 16)
"""
    said = stderr_of(script, tmp_path, FORCE_COLOR="1", TERM="xterm", COLUMNS="80")
    assert f"\x1b[2K{NOTICE}label" in said


def test_constant_arguments_do_not_multiply_the_compiling():
    numba.njit(lambda: simd.aligned(1, 16).size + simd.aligned(2, 32).size)()
    assert simd.aligned.signatures == [(numba.int64, numba.int64)]


def test_an_inner_function_refuses_a_call_from_python():
    with pytest.raises(TypeError, match="log can be called only from compiled code"):
        simd.log(2.0)
