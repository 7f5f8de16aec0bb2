"""Independence with reasons: from the graph, from the CPDs' structure, and from the numbers."""
