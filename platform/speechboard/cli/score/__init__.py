"""`speechboard score`, which needs no site."""
