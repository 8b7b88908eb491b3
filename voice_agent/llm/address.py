from tts.address import parse_address as parse_address
