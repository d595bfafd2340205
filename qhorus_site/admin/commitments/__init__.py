"""The commitments list, one commitment's story, and what staff can do about it."""
