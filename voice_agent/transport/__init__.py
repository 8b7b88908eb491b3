"""WebRTC: signalling, audio in both directions, and RTVI on the data channel."""
