from hypothesis import settings


def examples(count):
    """For a property that wants another number than the usual 100. `make test-fast` still draws its share of them."""
    return settings(max_examples=count * settings().max_examples // 100)
