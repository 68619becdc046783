"""Works out what a project is, and how it installs and builds."""
