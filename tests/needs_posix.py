"""The tests that are skipped on Windows, by name, with what each needs."""

# A name is a file, or a file and a test. It covers all of that test's cases.
NAMES = {}


def why(node):
    test = node.partition("[")[0]
    for need, names in NAMES.items():
        if any(f"tests/{name}" in (test, test.partition("::")[0]) for name in names):
            return need
    return None
