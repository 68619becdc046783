"""The actions that a scenario is made of. To add one, write its class in a new file and list it in table.py."""
