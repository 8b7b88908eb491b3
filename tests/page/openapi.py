"""Print what /openapi.json serves, with no server or model. `npm run check` makes the page's types from it."""

import json
from unittest.mock import Mock

from voice_agent.server.api import create_api

if __name__ == "__main__":
    print(json.dumps(create_api(Mock(), Mock()).openapi()))
