DATETIME_FORMAT = "j M Y, H:i T"  # for the times that the admin prints by itself, which must name their zone too
