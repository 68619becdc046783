"""Applies the user's ignore rules to a sample, and counts what they hide."""

from behaviordiff.config.patterns import contains
from behaviordiff.config.settings import Ignore
from behaviordiff.model.sample import Sample


def apply_rules(sample: Sample, ignore: Ignore) -> Sample:
    messages = [message for message in sample.messages if not contains(ignore.messages, message.text)]
    requests = [request for request in sample.requests if not contains(ignore.urls, request.url)]
    violations = sample.violations and [found for found in sample.violations if found.rule not in ignore.rules]
    hidden = sample.hidden | {
        "messages": len(sample.messages) - len(messages),
        "requests": len(sample.requests) - len(requests),
        "violations": len(sample.violations or []) - len(violations or []),
    }
    hidden = {name: count for name, count in hidden.items() if count}
    return sample.model_copy(
        update={"messages": messages, "requests": requests, "violations": violations, "hidden": hidden}
    )
