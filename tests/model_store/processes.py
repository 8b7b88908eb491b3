import psutil


def gone(process):
    """An orphan stays a zombie in a container whose first process reaps nothing."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
