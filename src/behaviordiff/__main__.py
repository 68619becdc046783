"""python -m behaviordiff."""

from behaviordiff.commands import main

main()
