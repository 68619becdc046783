rules:
  unpinned-uses:
    config:
      policies:
        actions/*: ref-pin
        behaviordiff/behaviordiff: ref-pin
        "*": hash-pin
