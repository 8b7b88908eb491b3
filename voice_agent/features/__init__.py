"""Optional parts of the product, one folder each. `voice_agent/feature.py` says how they meet the core."""
