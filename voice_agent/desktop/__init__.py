"""The companion as a window on the desktop. `place` and `backend` need no Qt; the rest need the `desktop` extra."""
