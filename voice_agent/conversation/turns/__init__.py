"""Who speaks when. No I/O."""
