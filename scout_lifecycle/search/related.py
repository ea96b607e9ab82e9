from scout_lifecycle.reading.search import related as related
