from behaviordiff.model.observations import StateStyle as StateStyle
from behaviordiff.model.observations import StateStyles as StateStyles
