DATETIME_FORMAT = "Y年n月j日 H:i T"
THOUSAND_SEPARATOR, NUMBER_GROUPING = ",", 3  # Findings and papers group digits in the same way.
