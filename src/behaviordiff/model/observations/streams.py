from behaviordiff.model.observations import Streams as Streams
