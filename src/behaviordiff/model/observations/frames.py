from behaviordiff.model.observations import SealedFrames as SealedFrames
