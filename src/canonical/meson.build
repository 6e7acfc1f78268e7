canonical_sources = []
