"""Calls functions that are written in JavaScript or TypeScript."""
