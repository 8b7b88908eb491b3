"""The emotions that a persona can feel, say and show."""

EMOTIONS = ("calm", "happy", "excited", "sad", "angry", "surprised", "tired", "hungry")
