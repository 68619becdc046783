"""A GitHub on loopback: git, REST, artifacts and caches over real HTTP, and a runner's variables and files.

scripts/check-loopback holds it against GitHub's own clients and API description.
"""
