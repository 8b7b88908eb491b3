"""What a persona says unasked."""
