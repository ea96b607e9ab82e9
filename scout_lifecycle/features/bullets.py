"""The old home of these names, until their users import them from `dossier`."""

from scout_lifecycle.features.dossier import is_new_dossier, new_dossier

__all__ = ["is_new_dossier", "new_dossier"]
