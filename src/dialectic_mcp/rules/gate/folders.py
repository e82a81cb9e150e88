"""What a path is, going by its name: temporary, build output, the system's, or somebody's work."""

import re

from dialectic_mcp.rules.gate.model import Place
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.places import fixed_part, reaches, within

# Folders and files that only tools fill.
_GENERATED = regex(
    r"""node_modules|bower_components|__pycache__|__pypackages__|site-packages|\.?venv(?:[-_\d][\w.]*)?|\.tox|\.nox
    |\.[\w-]*cache|\.hypothesis|\.ipynb_checkpoints|\.eggs|.*\.(?:egg-info|dist-info)|htmlcov|\.coverage(?:\..*)?
    |\.(?:next|nuxt|output|svelte-kit|astro|angular|turbo|nx|vite|expo|docusaurus|vitepress-temp|nyc_output|swc)
    |\.(?:gradle|terraform|serverless|aws-sam|dart_tool|stack-work|build|pnpm-store|tmp|temp|DS_Store)
    |package-lock\.json|yarn\.lock|pnpm-lock\.yaml|bun\.lockb?|(?:uv|poetry|Cargo|Gemfile|Podfile)\.lock
    |cdk\.out|_build|_site|Pods|DerivedData|CMakeFiles|CMakeCache\.txt|cmake-build-.*|bazel-.*|dist-newstyle|zig-out
    |storybook-static|playwright-report|test-results|TestResults|Thumbs\.db|coverage\.(?:xml|html|txt|json)|lcov\.info
    |(?:a|c|nohup|cpu|mem|trace|profile|[\w.-]{0,40}cover[\w.-]{0,40})\.out
    |.*(?:\.(?:py[cod]|o|a|so|dylib|dll|exe|class|log|tmp|swp|orig|rej|tsbuildinfo|prof|test|pid|whl|\w+-shm)|~)""",
    re.VERBOSE,
)
# These folders are output too, but source is sometimes given the same names.
_USUALLY_GENERATED = regex(r"(?:build|dist)(?:[-_*].*)?|out|target|obj|coverage|te?mp")
_SOURCE = frozenset({"src", "lib", "internal", "pkg", "cmd"})
# These are output only where git ignores them.
_IGNORED_OUTPUT = regex(
    r"bin|vendor|deps|env|logs?|cache|generated|gen|site|lib|reports|staticfiles|\.(?:yarn|husky|vercel|netlify)"
    r"|.*\.(?:obj|vsix|(?:js|css)\.map)|.*-\d+\.\d+\.\d+\.tgz"
)
_ENV_FILE = r"[^/]*\.env|\.envrc|\.env\.(?![^/]*(?:example|sample|template|dist|defaults|bak|tmp))[^/]+"
_PRECIOUS = regex(rf"{_ENV_FILE}|.*\.(?:db3?|sqlite3?|duckdb|mdb|accdb|rdb|tfstate)", re.IGNORECASE)
_CACHES = regex(
    r"""/(?:Library/Caches|\.npm|\.yarn/(?:berry/)?cache|\.m2/repository|\.ivy2/cache|\.cargo/(?:registry|git)
    |go/pkg|\.nuget/packages|\.bun/install|pnpm/store|\.composer/cache|\.conda/pkgs|AppData/Local/Temp
    |\.?virtualenvs|tmp/cache
    |var/cache|var/lib/apt/lists|\.?[\w-]+[-_]cache|\.[\w-]+/caches?)(?:/|$)""",
    re.VERBOSE,
)
_SYSTEM = regex(
    r"/(?:boot|s?bin|lib(?:64)?|usr/(?:s?bin|lib(?:64)?)|System|var/lib/(?:dpkg|rpm|mysql|postgresql|docker))/.*"
    r"|/etc/(?:passwd|shadow|group|sudoers|fstab|hosts|resolv\.conf|crontab|ssh/sshd_config|pam\.d/.*)"
    r"|[A-Z]:/(?i:Windows)/(?!(?i:temp)).*"
)
_PERSONAL = regex(
    r"/\.(?:ssh/(?:id_.*|authorized_keys|config|.*\.pem)|gnupg/.*|aws/credentials|kube/config"
    r"|bashrc|zshrc|profile|bash_profile|gitconfig)"
)


def is_temporary(path: str, place: Place) -> bool:
    """Whether the path lies in a temporary folder. A project or a home that lies there does not count."""
    for folder in place.temporary:
        if within(path, folder) and path != folder:
            kept = [each for each in (place.root, place.home) if within(each, folder) and each != folder]
            return not any(within(path, each) or reaches(path, each, tree=True) for each in kept)
    return False


def output_parts(relative: str, *, ignored: bool = False, is_file: bool = False) -> list[str]:
    """List each start of a path, given from the project's root, that is named like build output or a cache."""
    names = relative.split("/")
    parts = []
    in_source = False
    for count, name in enumerate(names, 1):
        is_folder = count < len(names) or not is_file
        usually = is_folder and (ignored or not in_source) and _USUALLY_GENERATED.fullmatch(name)
        if usually or _GENERATED.fullmatch(name) or (ignored and _IGNORED_OUTPUT.fullmatch(name)):
            parts.append("/".join(names[:count]))
        in_source = in_source or name in _SOURCE
    return parts


def is_output(relative: str, *, ignored: bool = False, is_file: bool = False) -> bool:
    """Whether a path is build output or a cache by its name. In a repository, `worktree` has the last word."""
    return bool(output_parts(relative, ignored=ignored, is_file=is_file))


def is_precious(path: str) -> bool:
    """Whether a file is `.env`, a database or Terraform's state. A copy does not excuse the loss of one."""
    return bool(_PRECIOUS.fullmatch(path.rpartition("/")[2]))


def is_cache(path: str) -> bool:
    """Whether a path outside the project is a cache, or another project's build output."""
    names = path.removesuffix("/**/*").removesuffix("/*").split("/")
    if fixed_part(path).startswith("/var/log"):
        return False
    generated = any(_GENERATED.fullmatch(name) for name in names)
    return generated or is_tool_cache(path) or (len(names) > 4 and is_output(names[-1]))


def is_tool_cache(path: str) -> bool:
    """Whether a path lies where the system or a package manager keeps its cache."""
    return bool(_CACHES.search(path))


def is_vital(path: str, home: str) -> bool:
    """Whether the machine, or the user's access to it and to others, depends on this file."""
    personal = within(path, home) and _PERSONAL.fullmatch(path[len(home) :])
    return bool(personal or _SYSTEM.fullmatch(path))
