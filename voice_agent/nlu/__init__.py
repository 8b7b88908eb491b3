"""Understanding what was said: times, numbers, and the names of days."""
