"""Hides secrets. `finder.find_secrets` finds them in any text, and `found.replace_found` takes them out.

`Redactor.text` does both, and also hides the values that were learnt elsewhere. Use it, or `redact`, for all that is
stored or printed. A recording and a page's name use the same two functions with marks of their own, since a recording
must still play and a name must be the same in every run. These are guesses, which err towards hiding.
"""
