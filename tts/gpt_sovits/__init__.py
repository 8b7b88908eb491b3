"""GPT-SoVITS over HTTP: `wire` speaks to a server, `server` takes turns on one, `engine` chooses among them."""
