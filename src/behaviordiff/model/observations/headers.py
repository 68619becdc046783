from behaviordiff.model.observations import Headers as Headers
