"""A monitor's rows: from a batch, to blobs, and back together by id."""
