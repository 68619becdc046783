from behaviordiff.model.links import CheckedLink as CheckedLink
from behaviordiff.model.links import LinkChecks as LinkChecks
from behaviordiff.model.links import link_checks_file as link_checks_file
