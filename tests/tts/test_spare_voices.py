from tests.tts.listening import AMY, BOB, LAN, Call, open_library


async def test_the_voices_of_a_group_call_are_loaded_once(tmp_path, piper):
    async with open_library(tmp_path, piper) as library:
        library.keep_loaded(1)
        for name in (AMY, BOB, LAN) * 2:
            await Call(library, name).speaker.warm()
    assert piper.loads == [AMY, BOB, LAN]
