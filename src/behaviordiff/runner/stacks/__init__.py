"""What each kind of project knows about installing, building, starting and measuring itself."""
