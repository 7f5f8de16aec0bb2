"""Assignments: release a master, check one's own copy, and grade a class."""
