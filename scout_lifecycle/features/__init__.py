"""Features: the registry, the dossier, and the archive that a close fills."""
