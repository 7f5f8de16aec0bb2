"""Questions about graphs alone, on networkx."""
