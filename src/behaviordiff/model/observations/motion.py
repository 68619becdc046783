from behaviordiff.model.observations import Motion as Motion
from behaviordiff.model.observations import Offset as Offset
