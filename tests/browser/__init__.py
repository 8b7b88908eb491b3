"""A package, so that the browser and the server that these tests share are stopped when the last one ends."""
