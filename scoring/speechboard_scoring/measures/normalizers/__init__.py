"""Rules that rewrite a text before it is compared. `rules` has those of the option `normalize`."""
