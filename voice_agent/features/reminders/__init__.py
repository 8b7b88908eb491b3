"""Timers, alarms and reminders: understanding a request, keeping it, and the words for it."""
