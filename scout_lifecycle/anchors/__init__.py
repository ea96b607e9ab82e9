"""What a scout rests on in the code, and where that is today."""
