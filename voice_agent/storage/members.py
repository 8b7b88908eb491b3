"""Who the users are: the owner, and the household's members."""

LOCAL_USER = "local"


def is_owner(user: str) -> bool:
    """Whether what this user says may change things for everybody, or be told of URLs and paths.

    Only the local user's may. One that the owner names in a request could be anyone, such as a guest on a chat bridge.
    """
    return user == LOCAL_USER
