"""Optional parts of the product, one folder each. The core imports none of them."""
