"""A file server's call, restated as an edit or as the command that would do the same."""

from typing import NamedTuple

from dialectic_mcp.rules.gate.tools.lines import as_path
from dialectic_mcp.rules.gate.tools.model import Call, vocabulary

_PATHS = "path paths file_path file_paths filepath file files relative_path path_in_project target_file"
_FOLDERS = "dir_path directory_path folder_path directory"
_SOURCES = "source src source_path old_path from from_path"
_DESTINATIONS = "destination dest dst destination_path dest_path target_path new_path to to_path target"
_CONTENTS = "content contents text file_text data"
_OLD = "old_text old_string old_str old search find needle pattern"
_NEW = "new_text new_string new_str new replace replacement repl body"
# With one of these the file lies on a forge, in a cloud or on another machine.
_ELSEWHERE = (
    "owner repo repository branch bucket bucket_name project_id host sandbox_id container pod file_id"
)
_EDITS = vocabulary("edit replace patch insert append modify update write")
_DELETES = vocabulary("delete remove rm unlink")
_FILES = vocabulary("file files path directory directories dir folder editor")


class FileEdit(NamedTuple):
    """What a call changes in one file. `before` is None where the whole file is written."""

    path: str
    before: str | None
    after: str


def edit_of(call: Call) -> FileEdit | None:
    """Return the edit that the call makes, if it makes one."""
    path = call.text(_PATHS)
    # A plain `path` may as well be that of a page or a setting.
    is_file = call.is_named(_FILES) or len(call.name) == 1 or path != call.text("path")
    if not (path and is_file) or call.has(_ELSEWHERE) or "view" in call.operation:
        return None
    words = {*call.name, *call.operation}
    appends = "append" in words or call.is_set("append")
    writes = bool(words & {"write", "overwrite", "create", "save"})
    if writes and call.has(_CONTENTS) and not appends:
        return FileEdit(path, None, call.text(_CONTENTS))
    if not call.is_named(_EDITS):
        return None
    edits = call.objects("edits") or [call]
    before, after = ("\n".join(each.text(keys) for each in edits) for keys in (_OLD, f"{_NEW} {_CONTENTS}"))
    return FileEdit(path, before, after)


def lines_of(call: Call) -> list[str]:
    """Restate a call that deletes, moves or copies files, or that writes several."""
    if call.has(_ELSEWHERE) or not (call.is_named(_FILES) or len(call.name) == 1):
        return []
    if call.is_named(("write", "create")):
        return [f": > {as_path(path)}" for each in call.objects("files") if (path := each.text(_PATHS))]
    source, destination = call.text(f"{_SOURCES} path"), call.text(_DESTINATIONS)
    if source and destination and call.is_named(("move", "rename", "mv", "copy", "cp")):
        program = "cp -r" if call.is_named(("copy", "cp")) else "mv"
        return [f"{program} {as_path(source)} {as_path(destination)}"]
    paths = call.texts(f"{_PATHS} {_FOLDERS}")
    if paths and (call.is_named(_DELETES) or _DELETES & {*call.operation}):
        whole = call.is_set("recursive") or not call.is_named(("file", "files"))
        return [" ".join(["rm -r" if whole else "rm", *map(as_path, paths)])]
    return []
