"""What a worker can do before its first picture comes. The parent imports this at no cost."""


def load_decoders() -> None:
    import photoclass_plugin.media.decode
    import photoclass_plugin.media.readers.jpeg  # noqa: F401


def load_decoders_and_network() -> None:
    """Downloads nothing."""
    import numpy as np

    from photoclass_plugin.encoders.inference import encode_image
    from photoclass_plugin.encoders.networks import DINOV2
    from photoclass_plugin.encoders.store import cached_graph

    load_decoders()
    if (graph := cached_graph(DINOV2)).exists():
        encode_image(DINOV2, graph, np.zeros((8, 8, 3), np.uint8))
