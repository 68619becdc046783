"""What each kind of project knows: how it is detected, installed, built, started, reset and measured."""
