"""`scout import`: keep the surveys that are in past transcripts."""
