"""The programs that a project needs and the machine may lack."""
