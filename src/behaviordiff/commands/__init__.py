"""The commands: arguments in, exit status out."""

import gc


def main() -> None:
    # Importing, and reading a snapshot, make objects by the hundred thousand, and none of them is garbage.
    gc.set_threshold(50_000, 20, 100)
    from behaviordiff.commands import cli

    cli.main()
