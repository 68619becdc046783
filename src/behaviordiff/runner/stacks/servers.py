"""The stacks whose own server makes the pages or the API."""

from behaviordiff.runner.stacks.go import Go
from behaviordiff.runner.stacks.php.apps import Laravel, Php
from behaviordiff.runner.stacks.python.apps import Django, FastApi, Flask
from behaviordiff.runner.stacks.ruby.apps import Rails, Sinatra
from behaviordiff.runner.stacks.server import ServerStack

SERVERS: list[type[ServerStack]] = [Django, Rails, Laravel, Flask, FastApi, Sinatra, Php, Go]
