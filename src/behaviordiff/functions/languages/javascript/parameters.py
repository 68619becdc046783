"""Reads the parameters of a JavaScript function that has no types."""

import re

from tree_sitter import Node

from behaviordiff.changes.syntax.scripts import parse_script
from behaviordiff.functions.inputs.inference import Guesser, may_be_absent, union
from behaviordiff.model.functions import Parameter, Type


class ScriptGuesser(Guesser):
    dot_reads_keys = True

    def parameters_in(self, source: str) -> list[Parameter]:
        """Reads the parameters of a function, a method or a class, with the fields of one that is destructured."""
        wrapped = (parse_script(text) for text in (f"({source})", f"({{{source}}})"))
        # A source that was cut has errors however it is wrapped, and still starts with its parameters.
        root = next((tree for tree in wrapped if not tree.has_error), parse_script(source))
        nodes = _parameter_nodes(root, source.startswith("class"))
        found = [self._parameter(node, source) for node in nodes if node.type != "comment"]
        takes_any = not found and re.search(r"\barguments\b|^class[^{]*\bextends\b(?![\s\S]*\bconstructor\()", source)
        return [Parameter(name="values", passed="rest", optional=True)] if takes_any else found

    def _parameter(self, node: Node, source: str) -> Parameter:
        target = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if node.type == "pair_pattern":
            target, value = node.children[0], value and value.child_by_field_name("right")
        name, default = ((one.text or b"").decode() if one else "" for one in (target, value))
        if target.type == "rest_pattern":
            return Parameter(name=name[3:], passed="rest", optional=True)
        parameter = Parameter(
            name=name, default=default, optional=bool(default or may_be_absent(re.escape(name), source))
        )
        if target.type == "object_pattern":
            fields = [self._parameter(one, source) for one in target.named_children if one.type != "rest_pattern"]
            typed = [one.model_copy(update={"type": union(self.guess(one, source, 1))}) for one in fields]
            return parameter.model_copy(update={"type": Type(kind="object", fields=typed)})
        return parameter.model_copy(update={"type": Type(kind="list")}) if target.type == "array_pattern" else parameter


def _parameter_nodes(root: Node, is_class: bool) -> list[Node]:
    waiting = [root]
    for node in waiting:
        name = node.child_by_field_name("name")
        if not is_class or (name and name.text == b"constructor"):
            if single := node.child_by_field_name("parameter"):
                return [single]
            if listed := node.child_by_field_name("parameters"):
                return listed.named_children
        waiting += node.named_children
    return []
