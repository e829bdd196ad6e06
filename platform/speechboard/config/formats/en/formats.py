# The times that the admin prints by itself must name their zone too.
DATETIME_FORMAT = "j M Y, H:i T"
