"""Judging an answer by what it means: the checks that exercises and assignments share."""
