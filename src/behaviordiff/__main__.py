"""python -m behaviordiff."""

from behaviordiff.cli import main

main()
