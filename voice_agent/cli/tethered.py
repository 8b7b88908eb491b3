"""A `voice-agent` command that ends when the process that started it does."""

import sys

from voice_agent.cli import main
from voice_agent.model_store import tether

if __name__ == "__main__":
    sys.argv[1:] = tether.attach()["arguments"]
    main()
