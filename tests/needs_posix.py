"""The tests that are skipped on Windows, by name, with what each needs."""

# A name is a file, or a file and a test. It covers all of that test's cases.
NAMES = {
    "a POSIX shell and sed": [
        "gate/test_through_the_hook.py::test_a_file_that_the_user_saves_while_the_line_runs_is_not_the_agents"
    ],
    "removing a file that is open": [
        "hosts/test_hook_process.py::test_a_database_that_is_removed_under_a_server_gives_a_warning"
    ],
    "process groups": ["wrap/test_relay.py", "wrap/test_real_servers.py"],
    "waiting on a pipe with a time limit": [
        "hosts/test_hook_process.py::test_an_input_that_never_ends_is_answered"
    ],
    "symbolic links and file modes": [
        "hosts/test_hook_process.py::test_only_a_private_folder_is_used",
        "hosts/test_install.py::test_all_else_is_kept",
        "gate/test_own_files.py::test_an_edit_through_a_link",
        "undo/test_contents.py::test_only_the_user_can_read_it",
    ],
    "a POSIX shell": [
        f"undo/test_{name}.py"
        for name in ("copying", "notice", "restoring", "random_losses", "in_claude_code")
    ],
}


def why(node):
    test = node.partition("[")[0]
    for need, names in NAMES.items():
        if any(f"tests/{name}" in (test, test.partition("::")[0]) for name in names):
            return need
    return None
