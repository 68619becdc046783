from behaviordiff.model.observations import BrowserEffect as BrowserEffect
from behaviordiff.model.observations import BrowserEffects as BrowserEffects
