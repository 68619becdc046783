"""Decides what answers the app's requests: the server, a shared answer, a recording or a fault."""
