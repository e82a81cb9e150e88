"""Many theses at once, at a server that has just started."""

import subprocess
import sys

CROWD = """
from concurrent.futures import ThreadPoolExecutor
import lark
from dialectic_mcp.rules.conditions.language import parse

built, real = [], lark.Lark
lark.Lark = lambda *given, **options: built.append(1) or real(*given, **options)
with ThreadPoolExecutor(20) as threads:
    kinds = {each.kind for each in threads.map(parse, ["S < 0.8 within 5 check-ins"] * 20)}
print(len(built), *kinds)
"""


def test_the_grammar_is_built_once():
    done = subprocess.run([sys.executable, "-c", CROWD], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1", "measured"]
