"""BehaviorDiff shows a reviewer what a pull request does to a web app."""
