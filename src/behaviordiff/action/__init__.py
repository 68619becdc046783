"""The GitHub Action: inputs and an event in; a comment, artifacts and an exit status out."""
