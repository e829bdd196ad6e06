"""LaTeX, CSV and figures, in which a user's text stays text. The site's exports and the commands share these."""
