"""Check findings against the code: is each quote still there, and was it ever?"""
