"""Calls with more than one persona."""
