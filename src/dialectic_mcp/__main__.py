"""Entry points. They import nothing until they know which command runs."""

import sys


def main() -> None:
    from dialectic_mcp.cli.app import run

    run(sys.argv[1:])


def serve() -> None:
    from dialectic_mcp.cli.app import run

    run(["serve", *sys.argv[1:]])


if __name__ == "__main__":
    main()
