from behaviordiff.model.observations import Stored as Stored
