"""From embeddings to people: linking tracklets, labelling them, and naming new tracks."""
