"""Looking at a shared screen, window or camera, or at a dropped picture."""
