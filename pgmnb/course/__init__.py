"""The course: its command line, and the checks for its exercises."""
