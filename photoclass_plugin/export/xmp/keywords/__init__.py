"""Our keywords in a packet's lists, and what users and their programs do to them."""
