"""`scout init`: wire a project to its hook runner and to its agents."""
